#include "pipeline/output_folder.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "geometry/error.hpp"
#include "geometry/rig.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::array kOnlyOfRuns{"map.db",       "map.db-wal",      "map.db-shm",
                                 "summary.json", "calibration.csv", "report.html"};
constexpr std::array kExported{"trajectory.tum", "cloud.ply", "rig.yaml", "grid.pgm", "grid.yaml"};

// The files that an export may have left.
std::vector<fs::path> exported_paths(const fs::path& folder) {
  std::vector<fs::path> paths(kExported.size());
  std::ranges::transform(kExported, paths.begin(), [&](const char* name) { return folder / name; });
  for (int piece = 1; fs::exists(piece_path(folder, piece)); ++piece)
    paths.push_back(piece_path(folder, piece));
  for (int camera = 0; camera < kMaxCameras; ++camera) {
    for (const char* ending : {".tum", ".kitti", ".times", ".csv"})
      paths.push_back(camera_path(folder, camera, ending));
  }
  // Trainers keep a copy of the points beside the model, and would prefer it to a new model's.
  for (const char* name : {"cameras.bin", "images.bin", "points3D.bin", "points3D.ply"})
    paths.push_back(folder / kColmapModel / name);
  std::error_code missing;
  for (const fs::path& image : fs::directory_iterator(folder / kColmapImages, missing)) {
    if (image.filename().string().starts_with("cam") && image.extension() == ".jpg") paths.push_back(image);
  }
  return paths;
}

void make_way(const fs::path& folder, std::vector<fs::path> earlier, bool overwrite) {
  std::error_code error;
  std::erase_if(earlier, [&](const fs::path& path) { return !fs::exists(path, error); });
  if (!earlier.empty() && !overwrite) {
    throw Error(earlier.front().string() +
                " exists already; choose another folder, or add --overwrite to replace it");
  }
  for (const fs::path& path : earlier) {
    if (fs::remove(path, error); error) throw Error(path.string() + ": cannot remove it: " + error.message());
    // Its folders go too, if that left them empty.
    for (fs::path inner = path.lexically_relative(folder).parent_path(); !inner.empty();
         inner = inner.parent_path()) {
      if (!fs::is_symlink(folder / inner)) fs::remove(folder / inner, error);
    }
  }
}

}  // namespace

void prepare_output_folder(const fs::path& folder, bool overwrite) {
  create_folder(folder);
  std::vector<fs::path> paths = exported_paths(folder);
  for (const char* name : kOnlyOfRuns) paths.push_back(folder / name);
  make_way(folder, std::move(paths), overwrite);
}

void prepare_run_folder(const fs::path& folder, bool overwrite) {
  make_way(folder, exported_paths(folder), overwrite);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(folder.string() + ": cannot create this folder: " + error.message());
}

fs::path piece_path(const fs::path& folder, int number) {
  return folder / "pieces" / (std::to_string(number) + ".tum");
}

fs::path camera_path(const fs::path& folder, int camera, const char* ending) {
  return folder / "cameras" / ("cam" + std::to_string(camera) + ending);
}

}  // namespace anyrig
