#include "calibration/flex_filter.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "sim/random.hpp"

namespace anyrig {
namespace {

// The mean error of the lasting part, for a random walk under a swing about one axis.
double lasting_error(double swing_rad) {
  constexpr int kSteps = 600;
  sim::Random random(1);
  FlexFilter filter;
  Vec3 flex = Vec3::Zero();
  double error = 0;
  for (int i = 1; i <= kSteps; ++i) {
    const Vec3 earlier = std::exchange(flex, swing_rad * std::sin(0.7 * i) * Vec3(0.6, 0.8, 0));
    filter.update(flex - earlier + 1e-4 * Vec3{random.sign(), random.sign(), random.sign()}, 0.1);
    error += (filter.flex() - flex).norm() / kSteps;
  }
  return error;
}

TEST(FlexFilter, LetsDriftThrough) { EXPECT_LT(lasting_error(0), 2e-5); }

TEST(FlexFilter, RemovesMostOfASwing) { EXPECT_LT(lasting_error(3e-3), 6e-4); }

}  // namespace
}  // namespace anyrig
