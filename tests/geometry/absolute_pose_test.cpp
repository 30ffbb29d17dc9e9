#include "geometry/absolute_pose.hpp"

#include <gtest/gtest.h>

#include "geometry/p3p.hpp"
#include "geometry/sampler.hpp"

namespace anyrig {
namespace {

constexpr double kNoiseRad = 1e-3;

TEST(P3p, FindsTheTruePoseAmongValidOnes) {
  Sampler sampler(1);
  int found = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const SE3 world_from_cam = sampler.pose(2, 10);
    std::array<Vec3, 3> points;
    std::array<Vec3, 3> bearings;
    for (int i = 0; i < 3; ++i) {
      bearings[i] = trial % 2 == 0 ? sampler.direction() : sampler.direction_ahead();
      points[i] = world_from_cam * (sampler.uniform(1, 30) * bearings[i]);
    }
    for (const SE3& pose : solve_p3p(points, bearings)) {
      found += (pose * world_from_cam).log().norm() < 1e-7;
      for (int i = 0; i < 3; ++i) ASSERT_LT(((pose * points[i]).normalized() - bearings[i]).norm(), 1e-3);
    }
  }
  EXPECT_GE(found, 1995);
}

TEST(P3p, RefusesPointsOnALine) {
  const std::array points = {Vec3(0, 0, 1), Vec3(1, 0, 1), Vec3(2, 0, 1)};
  EXPECT_TRUE(solve_p3p(points, {points[0], points[1].normalized(), points[2].normalized()}).empty());
}

struct Scene {
  // Every fifth sighting is true.
  Scene(int seed, int camera_count) {
    Sampler sampler(seed);
    world_from_rig = sampler.pose(2, 100);
    for (int i = 0; i < camera_count; ++i) rig_from_cams.push_back(sampler.pose(2, 0.5));
    for (int i = 0; i < 300; ++i) {
      const int camera = i % camera_count;
      const Vec3 direction = camera == 1 ? sampler.direction() : sampler.direction_ahead();
      const Vec3 point = sampler.uniform(3, 30) * direction;
      sightings.push_back({world_from_rig * rig_from_cams[camera] * point,
                           i % 5 == 0 ? sampler.noisy_bearing(point, kNoiseRad) : sampler.direction_ahead(),
                           camera});
    }
  }

  std::optional<AbsolutePose> estimate() const {
    return estimate_absolute_pose(sightings, rig_from_cams, 5 * kNoiseRad);
  }

  SE3 world_from_rig;
  std::vector<SE3> rig_from_cams;
  std::vector<PointSighting> sightings;
};

TEST(AbsolutePose, CopesWithFourOutliersInFive) {
  for (int seed = 0; seed < 60; ++seed) {
    const Scene scene(seed, 1 + seed % 4);
    const AbsolutePose pose = scene.estimate().value();
    const SE3 error = scene.world_from_rig.inverse() * pose.world_from_rig;
    EXPECT_LT(error.translation().norm(), 0.15) << seed;
    EXPECT_LT(error.so3().log().norm(), 0.01) << seed;
    int true_count = 0;
    for (std::size_t i = 0; i < pose.inliers.size(); i += 5) true_count += pose.inliers[i];
    EXPECT_GE(true_count, 40) << seed;
    EXPECT_LE(pose.inlier_count, true_count + 1) << seed;
    EXPECT_EQ(pose.inlier_count, std::count(pose.inliers.begin(), pose.inliers.end(), true));
  }
}

TEST(AbsolutePose, IsRepeatable) {
  const Scene scene(1, 2);
  EXPECT_TRUE(scene.estimate().value().world_from_rig.params() ==
              scene.estimate().value().world_from_rig.params());
}

TEST(AbsolutePose, IsEmptyWithoutEvidence) {
  Scene scene(1, 4);
  scene.sightings.resize(8);  // two per camera
  EXPECT_FALSE(scene.estimate());
  scene.sightings.assign(20, PointSighting{Vec3(1, 2, 3), Vec3::UnitZ()});
  EXPECT_FALSE(scene.estimate());
  scene.sightings.clear();
  EXPECT_FALSE(scene.estimate());
}

}  // namespace
}  // namespace anyrig
