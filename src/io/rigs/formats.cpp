// Recognises a calibration's format from its content.

#include "io/rigs/formats.hpp"

#include <algorithm>

#include "io/kalibr.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxBytes = 4 << 20;

// The colour cameras of the TUM RGB-D benchmark, as calibrated by Sturm et al.
std::optional<Intrinsics> built_in_lens(const fs::path& name) {
  constexpr LensModel kPinhole = LensModel::kPinhole;
  if (name == "freiburg1") {
    return Intrinsics{
        kPinhole,   640,        480,        517.306408,
        516.469215, 318.643040, 255.313989, {0.262383, -0.953104, -0.005358, 0.002628, 1.163314}};
  }
  if (name == "freiburg2") {
    return Intrinsics{
        kPinhole,   640,        480,        520.908620,
        521.007327, 325.141442, 249.701764, {0.231222, -0.784899, -0.003257, -0.000105, 0.917205}};
  }
  if (name == "freiburg3") return Intrinsics{kPinhole, 640, 480, 535.4, 539.2, 320.1, 247.6, {}};
  return std::nullopt;
}

std::optional<fs::path> main_file_in(const fs::path& folder) {
  for (const char* name :
       {"calib_cam_to_cam.txt", "calib.txt", "perspective.txt", "cameras.txt", "cameras.bin", "K_cam1.csv"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

fs::path file_of(const fs::path& path) {
  const std::optional<fs::path> file = fs::is_directory(path) ? main_file_in(path) : path;
  if (!file) {
    throw Error(path.string() +
                " is not the calibration folder of KITTI, KITTI-360, NCLT or a COLMAP model; " +
                "name the file");
  }
  std::error_code unreadable;  // the reader will say why
  if (fs::file_size(*file, unreadable) > kMaxBytes && !unreadable)
    throw Error(file->string() + " is larger than 4 MiB, so it is not a calibration; check the path");
  return *file;
}

std::optional<Calibration> read_table(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    for (const auto read : {read_nclt, read_kitti, read_colmap}) {
      std::optional<Calibration> calibration = read(file);
      if (!calibration) continue;
      const auto is_beside = [&](const fs::path& other) { return other.parent_path() == file.parent_path(); };
      if (std::ranges::all_of(files, is_beside)) return calibration;
      throw Error(file.string() + " describes a whole rig; give it on its own");
    }
  }
  return std::nullopt;
}

Calibration read_any(std::span<const fs::path> paths) {
  if (const std::optional<Intrinsics> lens = built_in_lens(paths[0]); lens && paths.size() == 1)
    return {"TUM RGB-D", {{paths[0].string(), *lens, SE3()}}};
  std::vector<fs::path> files;
  std::ranges::transform(paths, std::back_inserter(files), file_of);
  if (std::optional<Calibration> calibration = read_table(files)) return *calibration;

  std::vector<Section> sections;
  std::ranges::transform(files, std::back_inserter(sections), Section::load);
  for (const auto read : {read_camchain, read_euroc_sensors, read_basalt, read_orb_slam, read_mei,
                          read_camera_infos, read_opencv}) {
    if (std::optional<Calibration> calibration = read(sections)) return *calibration;
  }
  if (files.size() == 1) throw not_a_calibration(files[0].string());
  throw Error(
      files[0].string() + " and " + files[1].string() +
      " do not make one calibration; give one file for the rig, or OpenCV's intrinsics and extrinsics, " +
      "or for each camera a camera_info or a EuRoC sensor.yaml with T_BS");
}

}  // namespace

bool is_calibration(const fs::path& path) {
  if (fs::is_directory(path)) {
    const std::optional<fs::path> file = main_file_in(path);
    return file && file->filename() != "calib.txt" && !fs::exists(path / "image_00") &&
           !fs::exists(path / "lb3");
  }
  constexpr std::array kExtensions{".yaml", ".yml", ".txt", ".xml", ".json", ".bin", ".csv"};
  if (std::ranges::count(kExtensions, lower_case(path.extension().string())) > 0) return true;
  try {
    read_any({&path, 1});
    return true;
  } catch (const Error&) {
    return false;
  }
}

Calibration load_calibration(std::span<const fs::path> paths, const std::optional<std::string>& unit) {
  Calibration calibration = read_any(paths);
  settle(calibration, unit);
  return calibration;
}

Rig read_kalibr(const fs::path& path) { return read_calibration({&path, 1}); }

}  // namespace anyrig
