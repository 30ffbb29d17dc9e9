// KITTI's rectified cameras, and KITTI-360's, which have two fisheyes in files beside them.

#include <map>

#include "io/pose_matrix.hpp"
#include "io/rigs/datasets.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// Rows of `name: numbers`.
class Table {
 public:
  explicit Table(fs::path path) : path_(std::move(path)) {
    for (const Row& row : read_rows(path_))
      rows_.emplace(lower_case(row.fields[0].substr(0, row.fields[0].find(':'))), row);
  }

  bool has(const std::string& name) const { return rows_.contains(lower_case(name)); }

  const Row& row(const std::string& name) const {
    if (!has(name)) throw Error(path_.string() + " has no " + name + "; restore the dataset's file");
    const auto [first, last] = rows_.equal_range(lower_case(name));
    for (auto other = first; other != last; ++other) {
      if (other->second.fields != first->second.fields)
        throw Error(other->second.place + ": " + name + " appears twice, and differs; remove one");
    }
    return first->second;
  }

 private:
  fs::path path_;
  std::multimap<std::string, Row> rows_;
};

CalibratedCamera read_rectified(const Row& projection) {
  return camera_from_projection(projection.numbers(1, 12), projection.place);
}

SE3 vehicle_from_unrectified(const fs::path& folder, int camera) {
  const Table poses(folder / "calib_cam_to_pose.txt");
  const Row& row = poses.row("image_0" + std::to_string(camera));
  return pose_from_matrix(row.numbers(1, 12), row.place);
}

CalibratedCamera read_fisheye(const Section& file) {
  const Section distortion = file.section("distortion_parameters");
  const Section projection = file.section("projection_parameters");
  Intrinsics lens{.model = LensModel::kUnified,
                  .fx = projection.number("gamma1"),
                  .fy = projection.number("gamma2"),
                  .cx = projection.number("u0"),
                  .cy = projection.number("v0"),
                  .coefficients = {file.section("mirror_parameters").number("xi")}};
  for (const char* name : {"k1", "k2", "p1", "p2"}) lens.coefficients.push_back(distortion.number(name));
  set_size(lens, file.number("image_width"), file.number("image_height"), file.place());
  return {file.place(), lens, SE3()};
}

void add_fisheyes(const fs::path& perspective, Calibration& calibration) {
  const fs::path folder = perspective.parent_path();
  calibration.format = "KITTI-360";
  const SE3 rectified_from_vehicle = kitti_360_vehicle_from_cam0(perspective).inverse();
  for (const int camera : {2, 3}) {
    const Section file = Section::load(folder / ("image_0" + std::to_string(camera) + ".yaml"));
    calibration.cameras.emplace_back(read_fisheye(file)).body_from_cam =
        rectified_from_vehicle * vehicle_from_unrectified(folder, camera);
  }
}

}  // namespace

SE3 kitti_360_vehicle_from_cam0(const fs::path& perspective) {
  const Table table(perspective);
  const Row& row = table.row("R_rect_00");
  return vehicle_from_unrectified(perspective.parent_path(), 0) *
         pose_from_parts(row.numbers(1, 9), std::array{0.0, 0.0, 0.0}, row.place).inverse();
}

// The odometry benchmark's calib.txt has P0 ... P3; the others have P_rect_00 ..., and sizes.
std::optional<Calibration> read_kitti(const fs::path& path) {
  const Table table(path);
  Calibration calibration{"KITTI"};
  std::vector<CalibratedCamera>& cameras = calibration.cameras;
  const std::string projection = table.has("P0") ? "P" : "P_rect_0";
  for (std::string n = "0"; table.has(projection + n); n = std::to_string(cameras.size())) {
    cameras.push_back(read_rectified(table.row(projection + n)));
    if (!table.has("S_rect_0" + n)) continue;
    const Row& row = table.row("S_rect_0" + n);
    const std::vector<double> size = row.numbers(1, 2);
    set_size(cameras.back().lens, size[0], size[1], row.place);
  }
  if (cameras.empty()) return std::nullopt;
  if (cameras.size() == 2 && fs::exists(path.parent_path() / "image_02.yaml"))
    add_fisheyes(path, calibration);
  return calibration;
}

std::optional<Calibration> read_mei(std::span<const Section> files) {
  if (files.size() > 1 || !files[0].has("mirror_parameters")) return std::nullopt;
  return Calibration{"KITTI-360", {read_fisheye(files[0])}};
}

}  // namespace anyrig
