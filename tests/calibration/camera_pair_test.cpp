#include "calibration/camera_pair.hpp"

#include <gtest/gtest.h>

namespace anyrig {
namespace {

const SE3 kSecondFromFirst(SO3::exp({0.1, -0.4, 0.2}), Vec3(-0.5, 0.2, 0.1));

TEST(Epipolar, SlopesMatchFiniteDifferences) {
  const Vec3 point(1, -0.7, 3);
  const Vec3 first = point.normalized();
  const Vec3 second = (kSecondFromFirst * point).normalized();
  const EpipolarOffset offset = Epipolar(kSecondFromFirst, Turn::Zero()).offset_of(first, second);
  EXPECT_NEAR(offset.across, 0, 1e-12);
  EXPECT_GT(offset.parallax, 0.1);
  for (int i = 0; i < 5; ++i) {
    const double moved = Epipolar(kSecondFromFirst, 1e-6 * Turn::Unit(i)).offset_of(first, second).across;
    EXPECT_NEAR(moved / 1e-6, offset.slope[i], 1e-5) << i;
  }
}

TEST(Epipolar, TurningTheFirstCameraIsATurnOfThePair) {
  const Vec3 rotation = 1e-4 * Vec3(1, -2, 3);
  const SE3 truth = kSecondFromFirst * SE3(SO3::exp(-rotation), Vec3::Zero());
  const Turn turn = Epipolar(kSecondFromFirst, Turn::Zero()).turn_by_first() * rotation;
  EXPECT_LT((Epipolar(kSecondFromFirst, turn).second_from_first().inverse() * truth).log().norm(), 1e-6);
}

}  // namespace
}  // namespace anyrig
