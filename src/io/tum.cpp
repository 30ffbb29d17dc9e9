#include "io/tum.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/file.hpp"
#include "io/layouts/truth.hpp"
#include "io/pose_matrix.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kTumFields = 8;
constexpr std::size_t kKittiFields = 12;
constexpr const char* kFormats = "rows of `time_s x y z qx qy qz qw` (TUM) or of a 3x4 matrix (KITTI)";

TimedPose tum_pose(const Row& row) {
  const std::vector<double> v = row.numbers(1, kTumFields - 1);
  const std::optional<TimeNs> time_ns = parse_seconds_as_ns(row.fields[0]);
  if (!time_ns) throw Error(row.place + ": the first field must be a time in seconds");
  return {*time_ns, pose_from_quaternion(v, row.place)};
}

// Read as TUM, a quaternion that starts with w would give wrong rotations and no other sign of trouble.
void check_quaternion_order(const Row& title) {
  if (title.fields.size() == kTumFields && lower_case(title.fields[4]).ends_with('w')) {
    throw Error(title.place + ": the quaternion starts with w; reorder the columns to give " + kFormats);
  }
}

std::optional<Trajectory> read_dataset_truth(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    if (std::optional<Trajectory> truth = nclt_session_truth(path)) return truth;
    if (std::optional<Trajectory> truth = euroc_truth(path)) return truth;
    if (const auto file = kitti_360_truth_file(path)) return read_dataset_truth(*file);
    if (std::filesystem::exists(path / "groundtruth.txt")) return read_trajectory(path / "groundtruth.txt");
    throw Error(path.string() +
                " is a folder, but none of EuRoC, TUM RGB-D, KITTI-360 or NCLT with true poses; "
                "name the file of poses");
  }
  const std::optional<Row> first = RowReader(path).next_data();
  if (first && is_nclt_truth(*first)) return read_nclt_truth(path);
  if (!first || !is_kitti_360_truth(*first)) return std::nullopt;
  Trajectory truth = read_kitti_360_truth(path);
  std::ranges::stable_sort(truth, {}, &TimedPose::time_ns);
  return truth;
}

}  // namespace

TrajectoryFile read_trajectory_file(const std::filesystem::path& path) {
  if (std::optional<Trajectory> truth = read_dataset_truth(path)) return {std::move(*truth)};
  std::vector<Row> rows = read_rows(path);
  std::ranges::for_each(take_titles(rows), check_quaternion_order);
  if (rows.empty()) throw Error(path.string() + " holds no poses; expected " + kFormats);
  const std::size_t fields = rows[0].fields.size();
  if (fields != kTumFields && fields != kKittiFields) {
    throw Error(rows[0].place + " has " + std::to_string(fields) + " fields; expected " + kFormats +
                ", with decimal points");
  }

  Trajectory trajectory;
  for (const Row& row : rows) {
    trajectory.push_back(fields == kTumFields
                             ? tum_pose(row)
                             : TimedPose{std::ssize(trajectory) * kKittiPeriodNs,
                                         pose_from_matrix(row.numbers(0, kKittiFields), row.place)});
  }
  std::ranges::stable_sort(trajectory, {}, &TimedPose::time_ns);
  return {std::move(trajectory), fields == kTumFields};
}

Trajectory read_trajectory(const std::filesystem::path& path) {
  return read_trajectory_file(path).trajectory;
}

void write_tum(const std::filesystem::path& path, const Trajectory& trajectory) {
  std::string text;
  for (const auto& [time_ns, world_from_rig] : trajectory) {
    text += format_ns_as_seconds(time_ns);
    for (const double value : world_from_rig.translation()) text.append(" ").append(format_fixed(value, 9));
    for (const double value : world_from_rig.unit_quaternion().coeffs()) {
      text.append(" ").append(format_fixed(value, 9));
    }
    text += '\n';
  }
  write_file(path, text);
}

}  // namespace anyrig
