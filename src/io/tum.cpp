#include "io/tum.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/file.hpp"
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
  const Eigen::Quaterniond rotation(v[6], v[3], v[4], v[5]);
  if (std::abs(rotation.norm() - 1) > 0.01) {
    throw Error(row.place + ": qx qy qz qw is not a unit quaternion; expected " + kFormats);
  }
  return {*time_ns, SE3(rotation, Vec3(v[0], v[1], v[2]))};
}

// Read as TUM, a quaternion that starts with w would give wrong rotations and no other sign of trouble.
void check_quaternion_order(const Row& title) {
  if (title.fields.size() == kTumFields && lower_case(title.fields[4]).ends_with('w')) {
    throw Error(title.place + ": the quaternion starts with w; reorder the columns to give " + kFormats);
  }
}

}  // namespace

TrajectoryFile read_trajectory_file(const std::filesystem::path& path) {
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
