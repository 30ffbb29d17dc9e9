#include "calibration/pose_correction.hpp"

#include <random>

#include <gtest/gtest.h>

#include "calibration/degree.hpp"
#include "geometry/relative_pose.hpp"

namespace anyrig {
namespace {

Intrinsics with_focal(double focal_px) {
  return {LensModel::kPinhole, 1200, 400, focal_px, focal_px, 600, 200};
}

// What an estimator that believes in the wrong lens makes of the true motion.
SE3 estimate(const SE3& second_from_first, const Mat3& scaling) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  std::vector<Vec3> first;
  std::vector<Vec3> second;
  for (int i = 0; i < 300; ++i) {
    const Vec3 ray{0.7 * uniform(), 0.25 * uniform(), 1};
    const Vec3 point = ray * (20 + 12 * uniform());
    first.push_back((scaling * point).normalized());
    second.push_back((scaling * (second_from_first * point)).normalized());
  }
  return estimate_relative_pose(first, second, 0.01).at(0).second_from_first;
}

double angle_deg(const SE3& a, const SE3& b) { return (a.so3().inverse() * b.so3()).log().norm() / kDegree; }

TEST(PoseCorrection, MendsATurnThatWasEstimatedWithTheWrongFocalLength) {
  const SE3 truth = SE3::exp((Vec6() << 0, 0, -1, 0, 5 * kDegree, 0).finished());
  for (const double assumed_px : {650.0, 790.0}) {
    const Mat3 scaling = assumed_from_true(with_focal(assumed_px), with_focal(720));
    const SE3 raw = estimate(truth, scaling);
    const SE3 corrected = corrected_motion(raw, scaling, scaling);
    EXPECT_GT(angle_deg(raw, truth), 0.3);
    EXPECT_LT(angle_deg(corrected, truth), 0.05);
    EXPECT_DOUBLE_EQ(corrected.translation().z(), raw.translation().z());
  }
}

TEST(PoseCorrection, ChangesNothingForTheRightLens) {
  for (const SE3& motion : {SE3(SO3::rotY(0.2), Vec3(1, 2, 3)), SE3::rotX(0.1)})
    EXPECT_LT((corrected_motion(motion, Mat3::Identity(), Mat3::Identity()).inverse() * motion).log().norm(),
              1e-12);
}

}  // namespace
}  // namespace anyrig
