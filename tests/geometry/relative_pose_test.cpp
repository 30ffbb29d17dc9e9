#include "geometry/relative_pose.hpp"

#include <functional>

#include <gtest/gtest.h>

#include "geometry/five_point.hpp"
#include "geometry/sampler.hpp"

namespace anyrig {
namespace {

constexpr double kBearingNoiseRad = 1e-3;
constexpr int kSeeds = 40;

TEST(FivePoint, FindsTheTrueEssentialMatrix) {
  Sampler sampler(1);
  int found = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const SE3 motion = trial % 4 == 0 ? SE3::trans(Vec3::Unit(trial % 3)) : sampler.pose(0.5, 1);
    std::array<Vec3, 5> first;
    std::array<Vec3, 5> second;
    for (int i = 0; i < 5; ++i) {
      first[i] = trial % 5 == 0 ? sampler.direction() : sampler.direction_ahead();
      second[i] = (motion * (sampler.uniform(2, 10) * first[i])).normalized();
    }
    const Mat3 truth = SO3::hat(motion.translation().normalized()) * motion.rotationMatrix();
    found += std::ranges::any_of(solve_five_point(first, second), [&](const Mat3& essential) {
      return std::min((essential - truth).norm(), (essential + truth).norm()) < 1e-5;
    });
  }
  EXPECT_GE(found, 995);
}

using PointSource = std::function<Vec3(Sampler&)>;

Vec3 point_ahead(Sampler& sampler) {
  const double range_m = sampler.uniform(4, 20);
  return range_m * sampler.direction_ahead();
}

// 400 pairs, of which the first 120 are wrong: half anywhere, half a few pixels off.
struct Views {
  Views(int seed, const Vec3& travel_m, const PointSource& source) {
    Sampler sampler(seed);
    truth = SE3(SO3::exp(sampler.vector(0.05)), travel_m).inverse();
    for (int i = 0; i < 400; ++i) {
      const Vec3 point = source(sampler);
      first.push_back(sampler.noisy_bearing(point, kBearingNoiseRad));
      second.push_back(sampler.noisy_bearing(truth * (i < 60 ? source(sampler) : point),
                                             i < 120 ? 0.03 : kBearingNoiseRad));
    }
    poses = estimate_relative_pose(first, second, 3 * kBearingNoiseRad);
  }

  double rotation_error(const RelativePose& pose) const {
    return (pose.second_from_first.so3() * truth.so3().inverse()).log().norm();
  }

  bool is_true(const RelativePose& pose, double max_direction_error) const {
    return rotation_error(pose) < 5e-3 &&
           std::count(pose.inliers.begin() + 120, pose.inliers.end(), true) > 265 &&
           (pose.second_from_first.translation() - truth.translation().normalized()).norm() <
               max_direction_error;
  }

  SE3 truth;
  std::vector<Vec3> first;
  std::vector<Vec3> second;
  std::vector<RelativePose> poses;
};

void expect_one_true_motion(const Vec3& travel_m, const PointSource& source, double max_direction_error) {
  int unique_count = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Views views(seed, travel_m, source);
    EXPECT_TRUE(views.is_true(views.poses.at(0), max_direction_error)) << seed;
    unique_count += views.poses.size() == 1;
  }
  EXPECT_GE(unique_count, 0.9 * kSeeds);
}

TEST(RelativePose, Sideways) { expect_one_true_motion({1, 0, 0}, point_ahead, 0.03); }
TEST(RelativePose, Forward) { expect_one_true_motion({0, 0, 1}, point_ahead, 0.02); }
TEST(RelativePose, SmallParallaxSideways) { expect_one_true_motion({0.15, 0, 0}, point_ahead, 0.15); }
TEST(RelativePose, SmallParallaxForward) { expect_one_true_motion({0, 0, 0.2}, point_ahead, 0.1); }

TEST(RelativePose, PointsAllAroundAndAtInfinity) {
  const auto source = [](Sampler& sampler) -> Vec3 {
    const double range_m = sampler.uniform(0, 1) < 0.5 ? 1e9 : sampler.uniform(2, 10);
    return range_m * sampler.direction();
  };
  expect_one_true_motion({0.3, -0.4, 0.2}, source, 0.02);
}

TEST(RelativePose, APlaneHasTwoSolutions) {
  const auto on_wall = [](Sampler& sampler) -> Vec3 {
    const Vec3 direction = sampler.direction_ahead();
    return direction * 5 / direction.dot(Vec3(-0.3, 0.1, 1));
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Views views(seed, {0.4, 0, 0.8}, on_wall);
    ASSERT_EQ(views.poses.size(), 2) << seed;
    EXPECT_NE(views.is_true(views.poses[0], 0.05), views.is_true(views.poses[1], 0.05)) << seed;
  }
}

TEST(RelativePose, PureRotationStillGivesTheRotation) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Views views(seed, Vec3::Zero(), point_ahead);
    EXPECT_LT(views.rotation_error(views.poses.at(0)), 0.01) << seed;
  }
}

TEST(RelativePose, IsRepeatable) {
  const auto estimate = [] {
    return Views(1, {1, 0, 0}, point_ahead).poses.at(0).second_from_first.params();
  };
  EXPECT_TRUE(estimate() == estimate());
}

TEST(RelativePose, SurvivesDegenerateInput) {
  EXPECT_TRUE(estimate_relative_pose({}, {}, 0.01).empty());
  const std::vector<Vec3> broken(50, Vec3::Constant(NAN));
  EXPECT_TRUE(estimate_relative_pose(broken, broken, 0.01).empty());
  for (const auto& same : {std::vector<Vec3>(50, Vec3::UnitZ()), Views(1, {1, 0, 0}, point_ahead).first}) {
    for (const RelativePose& pose : estimate_relative_pose(same, same, 0.01)) {
      EXPECT_TRUE(pose.second_from_first.params().allFinite());
    }
  }
}

}  // namespace
}  // namespace anyrig
