#include "sim/paths.hpp"

#include <gtest/gtest.h>

namespace anyrig::sim {
namespace {

Vec3 position(const TimedPose& pose) { return pose.world_from_rig.translation(); }

TEST(Paths, InterpolatesACurveFarBetterThanChords) {
  const auto circle = [](double time_s) { return SE3::rotY(time_s) * SE3::transX(10); };
  const Trajectory path = make_path(3, circle);
  for (const double time_s : {0.512, 1.0, 1.525, 2.49}) {
    // A chord would be up to 3 mm off.
    EXPECT_LT((pose_at(path, to_nanoseconds(time_s)).inverse() * circle(time_s)).log().norm(), 1e-4);
  }
}

TEST(Paths, StandsStillBetweenEqualPoses) {
  const SE3 stop = SE3::transZ(5) * SE3::rotY(1);
  const Trajectory path{{0, SE3()}, {100, stop}, {200, stop}, {300, stop * stop}};
  for (const TimeNs time_ns : {110, 150, 190}) {
    EXPECT_LT((pose_at(path, time_ns).inverse() * stop).log().norm(), 1e-12);
  }
  EXPECT_EQ(pose_at(path, -5).translation(), Vec3::Zero());
}

TEST(Paths, HaveTheLengthAskedForAndNoJolts) {
  for (const Trajectory& path : {drive_path(80), loop_path(80), room_path(80), corridors_path(80)}) {
    double length_m = 0;
    for (std::size_t i = 1; i < path.size(); ++i)
      length_m += (position(path[i]) - position(path[i - 1])).norm();
    EXPECT_NEAR(length_m, 80, 0.6);
    for (std::size_t i = 2; i < path.size(); ++i) {
      const Vec3 bend = position(path[i]) - 2 * position(path[i - 1]) + position(path[i - 2]);
      ASSERT_LT(bend.norm() / std::pow(to_seconds(path[1].time_ns), 2), 15) << "metres per second squared";
    }
  }
}

TEST(Paths, ALoopEndsOnItsOwnTrack) {
  for (const double length_m : {120, 300, 1000}) {
    const Trajectory path = loop_path(length_m, 3);
    double nearest_m = INFINITY;
    for (std::size_t i = path.size() / 12; i < path.size() / 4; ++i) {
      nearest_m = std::min(nearest_m, (position(path[i]) - position(path.back())).norm());
    }
    EXPECT_LT(nearest_m, 1.5) << length_m;
  }
}

}  // namespace
}  // namespace anyrig::sim
