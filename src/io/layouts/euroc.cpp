// [mav0/]cam0, cam1, ..., each with data/, data.csv and sensor.yaml. Also the bare form of it: images
// directly in cam0, cam1, ..., with a rig.yaml beside them.

#include "geometry/error.hpp"
#include "io/layouts/footage.hpp"
#include "io/layouts/truth.hpp"
#include "io/pose_matrix.hpp"
#include "io/rigs/datasets.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

fs::path sensors_in(const fs::path& folder) {
  return fs::is_directory(folder / "mav0") ? folder / "mav0" : folder;
}

Footage read_camera(const fs::path& sensor, Warnings& warnings) {
  const fs::path images = fs::is_directory(sensor / "data") ? sensor / "data" : sensor;
  const fs::path index = sensor / "data.csv";
  return fs::exists(index) ? footage_from_list(images, index, images, parse_integer, warnings)
                           : footage_in_folder(images, warnings);
}

}  // namespace

std::optional<Layout> euroc_layout(const fs::path& folder, Warnings& warnings) {
  const fs::path root = sensors_in(folder);
  Layout layout{.name = fs::is_directory(root / "cam0" / "data") ? "EuRoC" : "camera folders"};
  for (int camera = 0;; ++camera) {
    const fs::path sensor = root / ("cam" + std::to_string(camera));
    if (!fs::is_directory(sensor)) break;
    layout.cameras.push_back(read_camera(sensor, warnings));
    layout.cameras.back().camera = camera;
    if (fs::exists(root / "cam0" / "sensor.yaml")) layout.calibration.push_back(sensor / "sensor.yaml");
  }
  if (layout.cameras.empty()) return std::nullopt;
  if (layout.calibration.empty() && fs::exists(root / "rig.yaml")) layout.calibration = {root / "rig.yaml"};
  return layout;
}

std::optional<Trajectory> euroc_truth(const fs::path& sequence) {
  const fs::path states = sensors_in(sequence) / "state_groundtruth_estimate0" / "data.csv";
  if (!fs::exists(states)) return std::nullopt;
  const SE3 body_from_cam = euroc_body_from_cam(sensors_in(sequence) / "cam0" / "sensor.yaml");
  Trajectory truth;
  RowReader rows(states);
  for (std::optional<Row> row = rows.next_data(); row; row = rows.next()) {
    row->fields.resize(std::min<std::size_t>(row->fields.size(), 8));  // velocities and biases follow
    std::vector<double> pose = row->numbers(1, 7);
    std::rotate(pose.begin() + 3, pose.begin() + 4, pose.end());  // the quaternion starts with w
    const std::optional<TimeNs> time_ns = parse_integer(row->fields[0]);
    if (!time_ns) throw Error(row->place + ": the first field must be a time in nanoseconds");
    truth.push_back({*time_ns, pose_from_quaternion(pose, row->place) * body_from_cam});
  }
  if (truth.empty()) throw Error(states.string() + " holds no poses; download the sequence again");
  std::ranges::stable_sort(truth, {}, &TimedPose::time_ns);
  return truth;
}

}  // namespace anyrig
