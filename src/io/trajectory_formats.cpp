#include "io/trajectory_formats.hpp"

#include <string>

#include "io/file.hpp"
#include "io/text.hpp"

namespace anyrig {

void write_kitti(const std::filesystem::path& path, const std::filesystem::path& times_path,
                 const Trajectory& trajectory) {
  std::string poses;
  std::string times;
  for (const auto& [time_ns, pose] : trajectory) {
    const Eigen::Matrix<double, 3, 4> matrix = pose.matrix3x4();
    for (const double value : matrix.reshaped<Eigen::RowMajor>())
      poses.append(format_fixed(value, 9)).append(" ");
    poses.back() = '\n';
    times.append(format_ns_as_seconds(time_ns)).append("\n");
  }
  write_file(path, poses);
  write_file(times_path, times);
}

void write_euroc(const std::filesystem::path& path, const Trajectory& trajectory) {
  std::string text =
      "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n";
  for (const auto& [time_ns, pose] : trajectory) {
    const Vec3& p = pose.translation();
    const Eigen::Quaterniond& q = pose.unit_quaternion();
    text += std::to_string(time_ns);
    for (const double value : {p.x(), p.y(), p.z(), q.w(), q.x(), q.y(), q.z()})
      text.append(",").append(format_fixed(value, 9));
    text += '\n';
  }
  write_file(path, text);
}

}  // namespace anyrig
