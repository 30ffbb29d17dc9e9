#include "learned/training.hpp"

#include "geometry/error.hpp"

namespace anyrig {

namespace fs = std::filesystem;

TrainingFolder::TrainingFolder(const TrainingOptions& options) : root_(options.output) {
  std::error_code error;
  fs::create_directories(root_, error);
  if (error) throw Error(root_.string() + ": cannot create this folder: " + error.message());
  if (!options.overwrite) {
    if (fs::exists(model()))
      throw Error(model().string() +
                  " exists already; choose another folder, or add --overwrite to replace it");
    return;
  }
  // Without the model, the folder reads as an unfinished training, which the same command resumes. It took
  // long to make, and the new one may yet fail, so it is only put aside.
  if (fs::exists(model())) fs::rename(model(), model().string() + ".replaced");
  for (const fs::path& file : fs::directory_iterator(root_)) {
    if (file.extension() == kStateEnding) fs::remove(file);
  }
}

}  // namespace anyrig
