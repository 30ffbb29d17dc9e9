#include "atlas/ground.hpp"

#include <functional>
#include <random>

#include <gtest/gtest.h>

namespace anyrig {
namespace {

// A level camera moves along z at the height `path_y(z)`. `place` turns a point near it, with x and y from -1
// to 1, into one of the scene.
SparseModel walk(const std::function<double(double)>& path_y, const std::function<Vec3(int, Vec3)>& place) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  SparseModel model;
  for (int z = 0; z < 100; ++z) {
    SparseModel::Shot shot;
    for (int i = 0; i < 60; ++i) {
      shot.sightings.push_back({static_cast<int>(model.points.size()), Vec2f::Zero()});
      const Vec3 noise{uniform(random), uniform(random), uniform(random)};
      model.points.push_back(
          {place(i, {uniform(random), uniform(random), z + uniform(random)}) + 0.02 * noise});
    }
    model.stations.push_back({.world_from_rig = SE3::trans(0, path_y(z), z), .shots = {shot}});
  }
  return model;
}

double level(double /*z*/) { return 0; }

TEST(Ground, IsTheFloorAndNotALargerTable) {
  const auto ground = find_ground(
      walk(level, [](int i, const Vec3& p) { return Vec3(2 * p.x(), i % 3 == 0 ? 1.5 : 0.7, p.z()); }), {});
  ASSERT_TRUE(ground);
  EXPECT_NEAR(ground->camera_height, 1.5, 0.01);
  EXPECT_LT((ground->up - Vec3(0, -1, 0)).norm(), 0.005);
}

TEST(Ground, FollowsHills) {
  const auto hills = [](double z) { return 2 * std::sin(z / 30); };
  const auto ground = find_ground(
      walk(hills, [&](int, const Vec3& p) { return Vec3(3 * p.x(), hills(p.z()) + 1.5, p.z()); }), {});
  ASSERT_TRUE(ground);
  for (const GroundPatch& under : ground->under_stations) EXPECT_NEAR(under.height, 1.5, 0.06);
}

TEST(Ground, IsNotTheLowerEdgeOfWallsOrClutter) {
  const auto walls = [](int i, const Vec3& p) { return Vec3(i % 2 == 0 ? -2 : 2, p.y(), p.z()); };
  EXPECT_FALSE(find_ground(walk(level, walls), {}));
  EXPECT_FALSE(find_ground(walk(level, [](int, const Vec3& p) { return p; }), {}));
}

TEST(Ground, NeedsUpForACameraOnItsSide) {
  const SparseModel model = walk(level, [](int, const Vec3& p) { return Vec3(1.5, 2 * p.y(), p.z()); });
  EXPECT_FALSE(find_ground(model, {}));
  EXPECT_NEAR(find_ground(model, Vec3(-1, 0, 0)).value().camera_height, 1.5, 0.01);
}

}  // namespace
}  // namespace anyrig
