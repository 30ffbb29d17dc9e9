#include "pipeline/output_folder.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include <nlohmann/json.hpp>

#include "geometry/error.hpp"
#include "map/records.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::array kOnlyOfRuns{"map.db",       "map.db-wal",      "map.db-shm",
                                 "summary.json", "calibration.csv", "report.html"};
constexpr std::array kExported{"trajectory.tum", "cloud.ply", "rig.yaml", "grid.pgm", "grid.yaml"};

// Only the summary tells an earlier merge's files from a user's own beside them.
void add_earlier_robots(const fs::path& folder, std::vector<std::string>& robots) {
  const auto summary = nlohmann::json::parse(std::ifstream(folder / "summary.json"), nullptr, false);
  if (!summary.contains("groups")) return;
  for (const auto& name : summary["groups"].flatten()) {
    if (name.is_string() && is_robot_name(name)) robots.push_back(name);
  }
}

// The files that an export may have left.
std::vector<fs::path> exported_paths(const fs::path& folder, std::vector<std::string> robots) {
  std::vector<fs::path> paths(kExported.size());
  std::ranges::transform(kExported, paths.begin(), [&](const char* name) { return folder / name; });
  for (int piece = 1; fs::exists(piece_path(folder, piece)); ++piece)
    paths.push_back(piece_path(folder, piece));
  add_earlier_robots(folder, robots);
  for (const std::string& robot : robots) {
    paths.push_back(rig_path(folder, robot));
    for (int piece = 0; fs::exists(trajectory_path(folder, robot, piece)); ++piece)
      paths.push_back(trajectory_path(folder, robot, piece));
  }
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

void prepare_output_folder(const fs::path& folder, bool overwrite, std::vector<std::string> robots) {
  create_folder(folder);
  std::vector<fs::path> paths = exported_paths(folder, std::move(robots));
  for (const char* name : kOnlyOfRuns) paths.push_back(folder / name);
  make_way(folder, std::move(paths), overwrite);
}

void prepare_run_folder(const fs::path& folder, bool overwrite, std::vector<std::string> robots) {
  make_way(folder, exported_paths(folder, std::move(robots)), overwrite);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(folder.string() + ": cannot create this folder: " + error.message());
}

fs::path piece_path(const fs::path& folder, int number) {
  return folder / "pieces" / (std::to_string(number) + ".tum");
}

fs::path trajectory_path(const fs::path& folder, const std::string& robot, int piece) {
  if (piece == 0) return folder / "trajectories" / (robot + ".tum");
  return folder / "pieces" / robot / (std::to_string(piece) + ".tum");
}

fs::path rig_path(const fs::path& folder, const std::string& robot) {
  return folder / "rigs" / (robot + ".yaml");
}

fs::path camera_path(const fs::path& folder, int camera, const char* ending) {
  return folder / "cameras" / ("cam" + std::to_string(camera) + ending);
}

}  // namespace anyrig
