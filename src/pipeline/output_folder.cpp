#include "pipeline/output_folder.hpp"

#include <array>
#include <string>
#include <vector>

#include "geometry/error.hpp"

namespace anyrig {

namespace fs = std::filesystem;

void prepare_output_folder(const fs::path& folder, bool overwrite) {
  constexpr std::array kResults{"trajectory.tum", "map.db",    "map.db-wal",      "map.db-shm",
                                "summary.json",   "cloud.ply", "calibration.csv", "rig.yaml"};
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(folder.string() + ": cannot create this folder: " + error.message());

  std::vector<fs::path> earlier;
  for (const char* name : kResults) {
    if (fs::exists(folder / name)) earlier.push_back(folder / name);
  }
  for (int piece = 1; fs::exists(piece_path(folder, piece)); ++piece)
    earlier.push_back(piece_path(folder, piece));
  if (!earlier.empty() && !overwrite) {
    throw Error(earlier.front().string() +
                " exists already; choose another folder, or add --overwrite to replace it");
  }
  for (const fs::path& path : earlier) {
    if (fs::remove(path, error); error) throw Error(path.string() + ": cannot remove it: " + error.message());
  }
  fs::remove(folder / "pieces", error);  // only if that left it empty
}

fs::path piece_path(const fs::path& folder, int number) {
  return folder / "pieces" / (std::to_string(number) + ".tum");
}

}  // namespace anyrig
