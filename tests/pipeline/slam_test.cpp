#include "pipeline/slam.hpp"

#include <numbers>

#include <gtest/gtest.h>

#include "geometry/lens_adjustment.hpp"
#include "geometry/trajectory_error.hpp"
#include "io/files.hpp"
#include "pipeline/stored.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

using sim::World;

struct Outcome {
  std::vector<SlamEstimate> estimates;
  Results results;
  Trajectory truth;

  TrajectoryError error(bool with_scale = false) const {
    return evaluate(associate(results.pieces.at(0), truth, 1), with_scale);
  }
};

class SlamTest : public InFolder {
 protected:
  std::filesystem::path map_path(int run) const { return folder / (std::to_string(run) + ".db"); }

  Outcome run(sim::SimulationOptions world, const SlamOptions& options = {},
              const std::optional<Rig>& given = {}) {
    world.noise_grey = 2;
    sim::Simulation simulation(std::move(world));
    Slam slam(given.value_or(simulation.rig()), map_path(runs_++), options);
    Outcome outcome{.truth = simulation.truth()};
    while (auto image = simulation.next()) {
      if (auto estimate = slam.add(std::move(*image))) outcome.estimates.push_back(std::move(*estimate));
    }
    outcome.results = slam.finish();
    return outcome;
  }

 private:
  int runs_ = 0;
};

sim::SimulationOptions streets(std::string_view rig, Trajectory path) {
  return {.rig = sim::named_rig(rig, 0.4), .path = std::move(path), .seed = 5};
}

sim::SimulationOptions room(double laps, int cameras = 2) {
  Rig rig = sim::named_rig("handheld", 0.4);
  rig.erase(rig.begin() + cameras, rig.end());
  return {.world = World::kRoom,
          .rig = rig,
          .path = sim::room_path(11 * laps),
          .layout = sim::room_path(11),
          .seed = 6};
}

SE3 world_pose(const SlamEstimate& estimate) {
  return estimate.correction.value().world_from_odom * estimate.odometry.odom_from_rig;
}

TEST_F(SlamTest, ClosesALoopAndBeatsItsOwnOdometry) {
  for (const std::string_view rig : {"stereo", "mono"}) {
    SCOPED_TRACE(rig);
    const sim::SimulationOptions world = streets(rig, sim::loop_path(250, 5));
    const Outcome closed = run(world);
    EXPECT_GE(closed.results.loops, 1);
    EXPECT_EQ(closed.results.withdrawn_loops, 0);
    EXPECT_EQ(closed.results.pieces.at(0).size(), closed.truth.size());
    Trajectory odometry;
    for (const SlamEstimate& estimate : closed.estimates)
      odometry.push_back({estimate.odometry.time_ns, estimate.odometry.odom_from_rig});
    const bool with_scale = rig == "mono";
    EXPECT_LT(closed.error(with_scale).ate_m, 0.2);
    EXPECT_LT(closed.error(with_scale).ate_m,
              evaluate(associate(odometry, closed.truth, 1), with_scale).ate_m);
  }
}

TEST_F(SlamTest, RigRecognisesAStreetDrivenTheOtherWay) {
  const Trajectory there = sim::make_path(5, [](double time_s) { return SE3::transZ(8 * time_s); });
  sim::SimulationOptions world = streets("kitti-360", there);
  run(world);
  world.layout = there;
  world.path = sim::make_path(
      3, [](double time_s) { return SE3::trans(0.6, 0, 32 - 8 * time_s) * SE3::rotY(std::numbers::pi); });
  const Outcome back = run(world, {.earlier_map = map_path(0)});
  ASSERT_TRUE(back.results.in_earlier_map);
  EXPECT_LT((back.results.pieces[0].back().world_from_rig.inverse() * back.truth.back().world_from_rig)
                .log()
                .norm(),
            0.15);
}

TEST_F(SlamTest, IdenticalCorridorsAreNotMerged) {
  const Outcome outcome = run({.world = World::kCorridors,
                               .rig = sim::named_rig("handheld", 0.4),
                               .path = sim::corridors_path(85),
                               .fps = 7});
  EXPECT_GT(outcome.results.rejected_loops.at(RejectionReason::kTooFarForDrift), 10);
  EXPECT_EQ(outcome.results.pieces.size(), 1);
  EXPECT_LT(outcome.error().ate_m, 0.5);
}

TEST_F(SlamTest, PosesReturnInTheSameFrameSoonAfterThirtyBlackFrames) {
  for (const int cameras : {2, 1}) {
    SCOPED_TRACE(cameras);
    sim::SimulationOptions world = room(1.5, cameras);
    world.cameras.assign(cameras, {.covered = {{21.95, 24.95}}});
    const Outcome outcome = run(world);
    EXPECT_EQ(outcome.results.pieces.size(), 1);
    EXPECT_LT(outcome.error(cameras == 1).ate_m, 0.02);

    Trajectory before;
    for (const SlamEstimate& estimate : std::span(outcome.estimates).subspan(100, 120))
      before.push_back({estimate.odometry.time_ns, world_pose(estimate)});
    const Similarity truth_from_world =
        evaluate(associate(before, outcome.truth, 1), cameras == 1).truth_from_estimate;
    const SlamEstimate& after = outcome.estimates.at(259);
    ASSERT_TRUE(after.correction);
    EXPECT_EQ(after.correction->group, 0);
    EXPECT_LT(((truth_from_world * world_pose(after)).inverse() * outcome.truth.at(259).world_from_rig)
                  .log()
                  .norm(),
              0.1);
  }
}

TEST_F(SlamTest, PiecesThatShareNoPlaceStayApart) {
  sim::SimulationOptions world = streets("stereo", sim::drive_path(150, 5));
  world.cameras.assign(2, {.covered = {{2, 11}}});
  const Outcome outcome = run(world);
  ASSERT_EQ(outcome.results.pieces.size(), 2);
  EXPECT_GT(outcome.results.pieces[0].front().time_ns, outcome.results.pieces[1].back().time_ns);
  EXPECT_LT(outcome.error().ate_m, 0.1);
}

TEST_F(SlamTest, LaterLapsOfARoomAddFewKeyframes) {
  const Outcome outcome = run(room(5));
  const auto keyframes =
      std::ranges::count_if(outcome.estimates, [](const SlamEstimate& e) { return e.odometry.is_keyframe; });
  EXPECT_LT(outcome.results.keyframes, keyframes / 2);
  EXPECT_EQ(outcome.results.pieces.at(0).size(), outcome.truth.size());
  EXPECT_LT(outcome.error().ate_m, 0.01);
}

TEST_F(SlamTest, OneCameraTakesItsFrameAndItsMetresFromAnEarlierMap) {
  const Outcome first = run(room(1));
  sim::SimulationOptions world = room(1.7, 1);
  std::erase_if(world.path, [](const TimedPose& pose) { return to_seconds(pose.time_ns) < 28; });
  const Outcome second = run(world, {.earlier_map = map_path(0)});
  ASSERT_TRUE(second.results.in_earlier_map);
  EXPECT_EQ(second.results.scale_source, ScaleSource::kStereo);
  ASSERT_EQ(second.results.pieces.at(0).size(), second.truth.size());
  for (std::size_t i = 0; i < second.truth.size(); ++i) {
    const SE3 found = first.truth.front().world_from_rig * second.results.pieces[0][i].world_from_rig;
    EXPECT_LT((found.translation() - second.truth[i].world_from_rig.translation()).norm(), 0.05);
  }
  EXPECT_EQ(load_results(map_path(1)).pieces.at(0).back().world_from_rig.params(),
            second.results.pieces[0].back().world_from_rig.params());
}

TEST_F(SlamTest, RigWithoutOverlapEndsInMetres) {
  for (const bool odometry_only : {false, true}) {
    const Outcome outcome = run(streets("ring", sim::drive_path(70, 5)), {.odometry_only = odometry_only});
    EXPECT_EQ(outcome.results.scale_source, ScaleSource::kRigMotion);
    EXPECT_NEAR(outcome.error(true).truth_from_estimate.scale, 1, odometry_only ? 0.05 : 0.02);
  }
}

TEST_F(SlamTest, DepthThatStartsLateGivesMetres) {
  for (const int first_depth : {1, 30}) {
    SCOPED_TRACE(first_depth);
    sim::SimulationOptions world = room(0.4, 1);
    world.depth = true;
    sim::Simulation simulation(world);
    Slam slam(simulation.rig(), map_path(first_depth));
    for (int index = 0; auto image = simulation.next(); ++index) {
      if (index < first_depth) image->depth_m = nullptr;
      slam.add(std::move(*image));
    }
    const Outcome outcome{.results = slam.finish(), .truth = simulation.truth()};
    EXPECT_EQ(outcome.results.scale_source, ScaleSource::kDepth);
    EXPECT_EQ(outcome.results.pieces.at(0).size(), outcome.truth.size());
    EXPECT_LT(outcome.error().ate_m, 0.01);
  }
}

TEST_F(SlamTest, MountOfACameraWithoutOverlapIsRefined) {
  const sim::SimulationOptions world = streets("ring", sim::drive_path(70, 5));
  Rig given = world.rig;
  given[2].rig_from_cam *= SE3::rotX(0.005) * SE3::rotY(-0.005);
  const Outcome outcome = run(world, {}, given);
  EXPECT_LT(
      (outcome.results.cameras.rig[2].rig_from_cam.inverse() * world.rig[2].rig_from_cam).so3().log().norm(),
      0.002);
}

TEST_F(SlamTest, YawOfAThirdCameraIsMadeToAgreeWithTheFirstPair) {
  sim::SimulationOptions world = streets("stereo", sim::drive_path(40, 5));
  world.rig.push_back({world.rig[0].lens, SE3::transX(0.4)});
  Rig given = world.rig;
  given[2].rig_from_cam *= SE3::rotY(0.001);
  const Outcome outcome = run(world, {}, given);
  EXPECT_LT(outcome.results.cameras.rig[2].rig_from_cam.so3().log().norm(), 0.0003);
}

TEST_F(SlamTest, DistortionThatTheCalibrationMissedIsFoundUnlessItIsFixed) {
  sim::SimulationOptions world = streets("mono", sim::drive_path(120, 5));
  const Rig given = world.rig;
  world.rig[0].lens = adjusted(given[0].lens, 0.02 * LensStep::Unit(3));
  const Outcome refined = run(world, {}, given);
  const Outcome fixed = run(world, {.trust = CalibrationTrust::kFixed}, given);
  EXPECT_NEAR(refined.results.cameras.rig[0].lens.intrinsics().coefficients.at(0), 0.02, 0.005);
  EXPECT_EQ(fixed.results.cameras.rig[0].lens.intrinsics(), given[0].lens.intrinsics());
  EXPECT_LT(refined.error(true).ate_m, 0.5 * fixed.error(true).ate_m);
}

TEST_F(SlamTest, LiveModeTracksWithoutWaiting) {
  const Outcome outcome = run(room(1.2), {.live = true});
  EXPECT_EQ(outcome.results.pieces.at(0).size(), outcome.truth.size());
  EXPECT_LT(outcome.error().ate_m, 0.03);
}

}  // namespace
}  // namespace anyrig
