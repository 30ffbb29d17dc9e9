#include "calibration/pose_correction.hpp"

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

}  // namespace anyrig
