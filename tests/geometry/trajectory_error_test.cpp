#include "geometry/trajectory_error.hpp"

#include <numbers>

#include <gtest/gtest.h>

#include "geometry/error.hpp"
#include "geometry/upright.hpp"

namespace anyrig {
namespace {

constexpr TimeNs kMillisecond = 1'000'000;

// Equal steps, 100 ms apart.
Trajectory repeated(const SE3& step, int count) {
  Trajectory path{{0, SE3()}};
  for (int i = 1; i < count; ++i) path.push_back({100 * kMillisecond * i, path.back().world_from_rig * step});
  return path;
}

Trajectory helix() { return repeated(SE3(SO3::rotY(0.01), Vec3(0, 0.1, 1)), 300); }

TEST(TrajectoryError, PairsEachPoseOfTheShorterPathWithTheNearest) {
  const Trajectory sparse{
      {-50 * kMillisecond}, {96 * kMillisecond}, {250 * kMillisecond}, {303 * kMillisecond}};
  const PosePairs pairs = associate(sparse, helix());
  ASSERT_EQ(pairs.truth.size(), 2);
  EXPECT_EQ(pairs.truth[0].time_ns, 100 * kMillisecond);
  EXPECT_EQ(pairs.truth[1].time_ns, 300 * kMillisecond);
  EXPECT_EQ(associate(helix(), sparse).truth[1].time_ns, 303 * kMillisecond);
  EXPECT_THROW(evaluate(pairs), Error);
  EXPECT_TRUE(associate({}, helix()).truth.empty());
}

TEST(TrajectoryError, UndoesAnySimilarity) {
  const Similarity estimate_from_truth{SE3(SO3::exp({1, -2, 0.5}), Vec3(5, 6, 7)), 0.25};
  PosePairs pairs{helix(), helix()};
  for (TimedPose& pose : pairs.estimate) pose.world_from_rig = estimate_from_truth * pose.world_from_rig;
  const TrajectoryError error = evaluate(pairs, true);
  EXPECT_NEAR(error.truth_from_estimate.scale, 4, 1e-9);
  EXPECT_LT(error.ate_m, 1e-9);
  EXPECT_LT(error.drift.value().translation_pct, 1e-9);
  EXPECT_GT(evaluate(pairs, false).ate_m, 10);
}

TEST(TrajectoryError, NeverMirrors) {
  PosePairs pairs{helix(), helix()};
  for (TimedPose& pose : pairs.estimate) pose.world_from_rig.translation().y() *= -1;
  EXPECT_GT(evaluate(pairs).ate_m, 1);
}

TEST(TrajectoryError, MeasuresKnownDrift) {
  const Trajectory truth = repeated(SE3::transZ(0.1), 9000);
  const SE3 step(SO3::rotZ(0.001 * std::numbers::pi / 180), Vec3(0, 0, 0.102));
  const Drift drift = evaluate({repeated(step, 9000), truth}).drift.value();
  EXPECT_NEAR(drift.translation_pct, 2, 0.002);
  EXPECT_NEAR(drift.rotation_deg_per_100m, 1, 0.001);
}

TEST(TrajectoryError, ScoresAnEstimateThatNeverMoved) {
  const TrajectoryError error = evaluate({repeated(SE3(), 3), repeated(SE3::transX(1), 3)}, true);
  EXPECT_NEAR(error.ate_m, std::sqrt(2.0 / 3), 1e-12);
  EXPECT_FALSE(error.drift);
}

TEST(Upright, FindsDownAlongEveryAxis) {
  constexpr double kQuarter = std::numbers::pi / 2;
  for (const SO3& tilt : {SO3(), SO3::rotX(kQuarter), SO3::rotX(2 * kQuarter), SO3::rotX(-kQuarter),
                          SO3::rotZ(kQuarter), SO3::rotZ(-kQuarter)}) {
    const SO3 upright_from_world = find_upright_from_world({{0, SE3(tilt * SO3::rotX(0.3), Vec3::Zero())}});
    EXPECT_NEAR((upright_from_world * tilt * Vec3::UnitY()).y(), 1, 1e-12);
  }
}

}  // namespace
}  // namespace anyrig
