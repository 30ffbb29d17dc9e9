#include "calibration/hand_eye.hpp"

#include <gtest/gtest.h>

#include "calibration/degree.hpp"
#include "geometry/similarity.hpp"
#include "sim/paths.hpp"

namespace anyrig {
namespace {

SE3 true_mounting() { return {SO3::exp(Vec3(0.1, 1.2, -0.2)), Vec3(0.4, -0.1, -0.3)}; }

// A camera's poses in a world of its own, on a clock to which `offset_s` must be added.
Trajectory seen(const Trajectory& path, const SE3& rig_from_cam, double fps,
                const Similarity& own_from_world = {}, double offset_s = 0) {
  Trajectory poses;
  for (TimeNs time_ns = 0; time_ns < path.back().time_ns; time_ns += sim::to_nanoseconds(1 / fps)) {
    poses.push_back({time_ns - sim::to_nanoseconds(offset_s),
                     own_from_world * (sim::pose_at(path, time_ns) * rig_from_cam)});
  }
  return poses;
}

Similarity other_world() { return {SE3(SO3::rotX(1), Vec3(5, 6, 7)), 0.3}; }

void expect_mounting(const std::optional<SE3>& found, double max_deg, double max_m) {
  ASSERT_TRUE(found);
  EXPECT_LT((found->so3().inverse() * true_mounting().so3()).log().norm() / kDegree, max_deg);
  EXPECT_LT((found->translation() - true_mounting().translation()).norm(), max_m);
}

TEST(HandEye, FindsClockOffsetsOfUpToTwoSeconds) {
  const Trajectory path = sim::drive_path(120);
  for (const double offset_s : {-2.0, 0.037, 1.234}) {
    const auto found_ns =
        find_clock_offset(seen(path, SE3(), 30), seen(path, true_mounting(), 20, other_world(), offset_s));
    EXPECT_NEAR(to_seconds(found_ns.value()), offset_s, 0.001);
  }
}

TEST(HandEye, FindsNothingInStraightOrUnrelatedMotion) {
  const Trajectory line = sim::make_path(10, [](double time_s) { return SE3::transZ(10 * time_s); });
  const Trajectory assistant = seen(line, true_mounting(), 20, other_world());
  EXPECT_FALSE(find_clock_offset(seen(line, SE3(), 30), assistant));
  EXPECT_FALSE(mounting_from_motion(seen(line, SE3(), 30), assistant));
  EXPECT_FALSE(find_clock_offset(seen(sim::drive_path(120), SE3(), 30), seen(sim::room_path(10), SE3(), 20)));
}

TEST(HandEye, ReadsTheMountingOffOneMap) {
  const Trajectory path = sim::drive_path(60);
  expect_mounting(mounting_in_one_map(seen(path, SE3(), 30), seen(path, true_mounting(), 20)), 0.01, 0.001);
}

TEST(HandEye, RefusesCamerasThatOnlyFollowEachOther) {
  const Trajectory path = sim::room_path(10);
  EXPECT_FALSE(mounting_in_one_map(seen(path, SE3(), 30), seen(path, true_mounting(), 20, {}, 4)));
}

TEST(HandEye, TakesNoHeightFromGentleHills) {
  const Trajectory path = sim::drive_path(150);
  Trajectory assistant = seen(path, true_mounting(), 20, other_world());
  // As a lens error would, this makes the assistant seem to climb more than it does.
  const Vec3 down = other_world().rigid.so3() * Vec3::UnitY();
  for (TimedPose& pose : assistant) {
    Vec3& position = pose.world_from_rig.translation();
    position += 0.2 * down.dot(position) * down;
  }
  EXPECT_NEAR(mounting_from_motion(seen(path, SE3(), 30), assistant).value().translation().y(), 0, 0.02);
}

TEST(HandEye, FindsTheMountingFromMotionAlone) {
  const Trajectory path = sim::make_path(20, [](double t) {
    return SE3(SO3::exp(0.5 * Vec3(std::sin(t), std::sin(1.3 * t), std::sin(0.7 * t))),
               Vec3(std::cos(t), 0.1 * t, std::sin(0.5 * t)));
  });
  expect_mounting(mounting_from_motion(seen(path, SE3(), 30), seen(path, true_mounting(), 20, other_world())),
                  0.5, 0.04);
}

}  // namespace
}  // namespace anyrig
