#include "io/calibration.hpp"

#include <algorithm>
#include <map>

#include "geometry/error.hpp"
#include "io/kalibr.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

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

// A rectified camera's projection matrix is K [I | t], where t is the translation of cam_from_cam0.
Camera rectified_camera(const Row& projection, double width, double height) {
  const std::vector<double> p = projection.numbers(1, 12);
  if (p[1] != 0 || p[4] != 0 || p[8] != 0 || p[9] != 0 || p[10] != 1) {
    throw Error(projection.place + ": expected a rectified camera, `fx 0 cx tx 0 fy cy ty 0 0 1 tz`");
  }
  const auto pixels = [](double side) { return static_cast<int>(std::clamp(side, 0.0, 1e6)); };
  const Intrinsics lens{LensModel::kPinhole, pixels(width), pixels(height), p[0], p[5], p[2], p[6], {}};
  const Vec3 t((p[3] - lens.cx * p[11]) / lens.fx, (p[7] - lens.cy * p[11]) / lens.fy, p[11]);
  try {
    return {Lens(lens), SE3(SO3(), -t)};
  } catch (const Error& problem) {
    throw Error(projection.place + ": " + problem.what());
  }
}

// The odometry benchmark's calib.txt has P0 ... P3; raw data's calib_cam_to_cam.txt has P_rect_00 ..., and
// sizes.
Rig read_kitti(const fs::path& path, int image_width, int image_height) {
  std::map<std::string, Row> rows;
  for (const Row& row : read_rows(path))
    rows.emplace(lower_case(row.fields[0].substr(0, row.fields[0].find(':'))), row);
  Rig rig;
  for (std::string n = "0";; n = std::to_string(rig.size())) {
    if (rows.contains("p_rect_0" + n) && rows.contains("s_rect_0" + n)) {
      const std::vector<double> size = rows.at("s_rect_0" + n).numbers(1, 2);
      rig.push_back(rectified_camera(rows.at("p_rect_0" + n), size[0], size[1]));
    } else if (rows.contains("p" + n)) {
      if (image_width == 0)
        throw Error(path.string() + " states no image size; give the images, and it as --calib");
      rig.push_back(rectified_camera(rows.at("p" + n), image_width, image_height));
    } else {
      break;
    }
  }
  if (rig.empty()) {
    throw Error(path.string() +
                " has neither P0 nor P_rect_00 with S_rect_00; expected KITTI's calib.txt or " +
                "calib_cam_to_cam.txt, or a Kalibr camchain named *.yaml");
  }
  return rig;
}

std::optional<fs::path> kitti_file_in(const fs::path& folder) {
  for (const char* name : {"calib_cam_to_cam.txt", "calib.txt"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

bool is_calibration(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (fs::is_directory(path))
    return fs::exists(path / "calib_cam_to_cam.txt") && !fs::exists(path / "image_00");
  return extension == ".yaml" || extension == ".yml" || extension == ".txt" || built_in_lens(path);
}

Rig read_calibration(std::span<const fs::path> paths, int image_width, int image_height) {
  const fs::path& path = paths.front();
  if (paths.size() > 1) {
    const auto other = std::ranges::find_if_not(paths, is_sensor_file);
    if (other == paths.end()) return read_sensor_files(paths);
    throw Error(other->string() +
                " has no T_BS; give one camchain for all cameras, or a EuRoC sensor.yaml for each");
  }
  if (const std::optional<Intrinsics> lens = built_in_lens(path)) return {{Lens(*lens), SE3()}};
  if (fs::is_directory(path)) {
    if (const std::optional<fs::path> file = kitti_file_in(path))
      return read_kitti(*file, image_width, image_height);
    throw Error(path.string() +
                " is a folder without KITTI's calib_cam_to_cam.txt or calib.txt; name the file");
  }
  if (lower_case(path.extension().string()) == ".txt") return read_kitti(path, image_width, image_height);
  return is_sensor_file(path) ? read_sensor_files(paths) : read_kalibr(path);
}

}  // namespace anyrig
