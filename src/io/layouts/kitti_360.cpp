// data_2d_raw/DRIVE/image_00 and image_01 with data_rect/, and image_02 and image_03 with data_rgb/. The
// images, their timestamps.txt, calibration/ and data_poses/DRIVE are separate downloads.

#include "geometry/error.hpp"
#include "io/layouts/file_names.hpp"
#include "io/layouts/footage.hpp"
#include "io/layouts/truth.hpp"
#include "io/pose_matrix.hpp"
#include "io/rigs/datasets.hpp"
#include "io/tum.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr int kCameras = 4;
constexpr std::int64_t kMaxFrame = 10'000'000;
constexpr std::size_t kVehicleFields = 13;  // poses.txt
constexpr std::size_t kCameraFields = 17;   // cam0_to_world.txt

fs::path sensor_of(const fs::path& drive, int camera) { return drive / ("image_0" + std::to_string(camera)); }

fs::path images_of(const fs::path& drive, int camera) {
  return sensor_of(drive, camera) / (camera < 2 ? "data_rect" : "data_rgb");
}

// Frames of one number share a pose, so one camera's times serve for all.
std::optional<fs::path> find_times(const fs::path& drive) {
  for (int camera = 0; camera < kCameras; ++camera) {
    fs::path times = sensor_of(drive, camera) / "timestamps.txt";
    if (fs::exists(times)) return times;
  }
  return std::nullopt;
}

std::optional<fs::path> find_calibration(const fs::path& folder) {
  return find_near(folder, {"calibration"}, "perspective.txt");
}

std::string drive_name(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().filename().string();
}

Footage at_usual_rate(const fs::path& images, Warnings& warnings) {
  warnings.add("the drive has no timestamps.txt, so 10 frames per second were assumed");
  return footage_by_count(images, kKittiPeriodNs, warnings);
}

}  // namespace

std::optional<Layout> kitti_360_layout(const fs::path& folder, Warnings& warnings) {
  Layout layout{.name = "KITTI-360"};
  const std::optional<fs::path> times = find_times(folder);
  for (int camera = 0; camera < kCameras; ++camera) {
    const fs::path images = images_of(folder, camera);
    if (!fs::is_directory(images)) continue;
    layout.cameras.push_back(times
                                 ? footage_by_number(images, read_kitti_timestamps(*times), *times, warnings)
                                 : at_usual_rate(images, warnings));
    layout.cameras.back().camera = camera;
  }
  if (layout.cameras.empty()) return std::nullopt;
  if (const std::optional<fs::path> calibration = find_calibration(folder))
    layout.calibration = {*calibration};
  return layout;
}

std::optional<fs::path> kitti_360_truth_file(const fs::path& drive) {
  const std::string poses = "data_poses/" + drive_name(drive);
  const std::optional<fs::path> file = find_near(drive, {poses}, "cam0_to_world.txt");
  return file ? file : find_near(drive, {poses}, "poses.txt");
}

bool is_kitti_360_truth(const Row& first) {
  return (first.fields.size() == kVehicleFields || first.fields.size() == kCameraFields) &&
         parse_integer(first.fields[0]).value_or(kMaxFrame) < kMaxFrame;
}

Trajectory read_kitti_360_truth(const fs::path& path) {
  const fs::path folder = fs::absolute(path).parent_path();
  const std::optional<fs::path> drive = find_near(folder, {"data_2d_raw"}, drive_name(folder));
  const std::optional<fs::path> times = drive ? find_times(*drive) : std::nullopt;
  const std::vector<TimeNs> times_ns = times ? read_kitti_timestamps(*times) : std::vector<TimeNs>();

  std::vector<Row> rows = read_rows(path);
  take_titles(rows);
  const std::size_t fields = rows.at(0).fields.size();
  SE3 posed_from_cam0;
  if (fields == kVehicleFields) {
    const std::optional<fs::path> calibration = find_calibration(folder);
    if (!calibration) {
      throw Error(path.string() +
                  " holds KITTI-360's poses of the vehicle; put calibration/ beside data_poses/, " +
                  "or give cam0_to_world.txt");
    }
    posed_from_cam0 = kitti_360_vehicle_from_cam0(*calibration);
  }

  Trajectory truth;
  for (const Row& row : rows) {
    const std::int64_t frame = parse_integer(row.fields[0]).value_or(-1);
    if (frame < 0 || frame >= (times ? std::ssize(times_ns) : kMaxFrame))
      throw Error(row.place + ": the first field must be the number of one of the drive's frames");
    truth.push_back({times ? times_ns[frame] : frame * kKittiPeriodNs,
                     pose_from_matrix(row.numbers(1, fields - 1), row.place) * posed_from_cam0});
  }
  return truth;
}

}  // namespace anyrig
