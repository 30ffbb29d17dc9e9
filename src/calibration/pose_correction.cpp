#include "calibration/pose_correction.hpp"

#include <utility>

#include "calibration/nearest_rotation.hpp"

namespace anyrig {

Mat3 assumed_from_true(const Intrinsics& assumed, const Intrinsics& better) {
  const auto matrix_of = [](const Intrinsics& lens) {
    return Mat3{{lens.fx, 0, lens.cx}, {0, lens.fy, lens.cy}, {0, 0, 1}};
  };
  return matrix_of(assumed).inverse() * matrix_of(better);
}

SE3 corrected_motion(const SE3& second_from_first, const Mat3& first_scaling, const Mat3& second_scaling) {
  const Mat3 true_from_assumed = second_scaling.inverse();
  const Vec3 translation = true_from_assumed * second_from_first.translation();
  const Mat3 skewed = true_from_assumed * second_from_first.rotationMatrix() * first_scaling;
  // The essential matrix fixes only the part of that which lies across the translation.
  const Vec3 along = translation.isZero() ? Vec3::UnitZ() : translation.normalized();
  return {nearest_rotation(skewed - along * along.transpose() * skewed), translation};
}

Trajectory corrected_poses(Trajectory poses, const Mat3& scaling) {
  SE3 world_from_previous = poses.empty() ? SE3() : poses.front().world_from_rig;
  for (std::size_t i = 1; i < poses.size(); ++i) {
    SE3& pose = poses[i].world_from_rig;
    const SE3 step = pose.inverse() * std::exchange(world_from_previous, pose);
    pose = poses[i - 1].world_from_rig * corrected_motion(step, scaling, scaling).inverse();
  }
  return poses;
}

}  // namespace anyrig
