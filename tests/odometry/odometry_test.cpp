#include <map>
#include <numbers>

#include <Eigen/Eigenvalues>
#include <gtest/gtest.h>

#include "geometry/error.hpp"
#include "geometry/trajectory_error.hpp"
#include "io/files.hpp"
#include "odometry/sparse_odometry.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

using sim::World;

constexpr double kSize = 0.4;

struct Outcome {
  std::vector<Estimate> estimates;
  std::vector<Submap> submaps;
  Trajectory truth;

  // As a user of the streaming interface saw them.
  Trajectory poses(int piece = 0) const {
    Trajectory trajectory;
    for (const Estimate& estimate : estimates) {
      if (estimate.status != TrackingStatus::kLost && estimate.piece == piece)
        trajectory.push_back({estimate.time_ns, estimate.odom_from_rig});
    }
    return trajectory;
  }
  int count(TrackingStatus status) const {
    return static_cast<int>(std::ranges::count(estimates, status, &Estimate::status));
  }
  TrajectoryError error(bool with_scale = false, int piece = 0) const {
    return evaluate(associate(poses(piece), truth, 1), with_scale);
  }

  void expect_unbroken(double max_ate_m, bool with_scale = false) const {
    EXPECT_EQ(count(TrackingStatus::kLost), 0);
    EXPECT_EQ(estimates.back().piece, 0);
    EXPECT_EQ(associate(poses(), truth, 1).truth.size(), truth.size());
    EXPECT_LT(error(with_scale).ate_m, max_ate_m);
  }
};

Outcome run(sim::SimulationOptions options) {
  options.noise_grey = 2;
  sim::Simulation simulation(std::move(options));
  SparseOdometry odometry(simulation.rig(), {.describe_keyframes = false});
  Outcome outcome{.truth = simulation.truth()};
  while (auto image = simulation.next()) {
    if (auto estimate = odometry.add(std::move(*image))) outcome.estimates.push_back(std::move(*estimate));
  }
  if (auto estimate = odometry.finish()) outcome.estimates.push_back(std::move(*estimate));
  outcome.submaps = odometry.take_submaps();
  return outcome;
}

sim::SimulationOptions drive(std::string_view rig, double length_m = 70) {
  return {.rig = sim::named_rig(rig, kSize), .path = sim::drive_path(length_m, 3), .seed = 3};
}

sim::SimulationOptions room(int cameras, Trajectory path) {
  Rig rig = sim::named_rig("handheld", 0.5);
  rig.erase(rig.begin() + cameras, rig.end());
  return {.world = World::kRoom, .rig = rig, .path = std::move(path), .seed = 4, .fps = 20};
}

// From 0 to 1 between two times, without a jolt.
double ease(double time_s, double from_s, double until_s) {
  return 0.5 -
         0.5 * std::cos(std::numbers::pi * std::clamp((time_s - from_s) / (until_s - from_s), 0.0, 1.0));
}

TEST(Odometry, StereoGivesMetresFromTheFirstFrame) {
  const Outcome outcome = run(drive("stereo"));
  outcome.expect_unbroken(0.15);
  EXPECT_EQ(outcome.count(TrackingStatus::kTracking), outcome.estimates.size());
  EXPECT_EQ(outcome.submaps.front().scale_source, ScaleSource::kStereo);
  for (const Estimate& estimate : std::span(outcome.estimates).subspan(1)) {
    EXPECT_GT(estimate.covariance.diagonal().minCoeff(), 0);
    EXPECT_LT(estimate.covariance.diagonal().maxCoeff(), 0.05 * 0.05);
  }
}

TEST(Odometry, SubmapsHoldEveryFrameOnceAndEveryLandmarkTheyObserve) {
  const Outcome outcome = run(drive("stereo", 40));
  std::map<TimeNs, int> frames;
  for (const Submap& submap : outcome.submaps) {
    for (const Keyframe& keyframe : submap.keyframes) ++frames[keyframe.time_ns];
    for (const LocalFrame& local : submap.frames) ++frames[local.frame.time_ns];
    for (const LandmarkId id : observed_landmarks(submap.keyframes)) EXPECT_NE(submap.find(id), nullptr);
  }
  EXPECT_GT(outcome.submaps.size(), 1);
  EXPECT_EQ(frames.size(), outcome.truth.size());
  for (const auto& [time_ns, count] : frames) EXPECT_EQ(count, 1);
}

TEST(Odometry, OneCameraStartsByItself) {
  const Outcome outcome = run(drive("mono"));
  outcome.expect_unbroken(0.5, /*with_scale=*/true);
  EXPECT_LT(outcome.count(TrackingStatus::kRotationOnly), 10);
  EXPECT_EQ(outcome.submaps.front().scale_source, ScaleSource::kUnobservable);
}

TEST(Odometry, DepthGivesMetres) {
  sim::SimulationOptions options = room(1, sim::room_path(3));
  options.depth = true;
  const Outcome outcome = run(options);
  outcome.expect_unbroken(0.01);
  EXPECT_EQ(outcome.submaps.front().scale_source, ScaleSource::kDepth);
}

TEST(Odometry, RigWithoutOverlapLearnsTheMetreInATurn) {
  const Outcome outcome = run(drive("ring"));
  outcome.expect_unbroken(0.5, /*with_scale=*/true);
  const Keyframe& last = outcome.submaps.back().keyframes.back();
  EXPECT_LT(last.scale_sigma, 0.1);
  EXPECT_NEAR(last.units_per_m * outcome.error(true).truth_from_estimate.scale, 1, 0.05);
}

TEST(Odometry, EveryLensModelTracks) {
  const std::vector<Intrinsics> lenses{
      {LensModel::kKannalaBrandt, 320, 320, 90, 90, 159.5, 159.5, {0.003, 0.001, -0.002, 0}},
      {LensModel::kExtendedUnified, 320, 240, 150, 150, 159.5, 119.5, {0.6, 1.1}},
      {LensModel::kDoubleSphere, 320, 320, 95, 95, 159.5, 159.5, {-0.18, 0.59}},
      {LensModel::kEquirectangular, 512, 256, 256 / std::numbers::pi, 256 / std::numbers::pi, 255.5, 127.5}};
  for (const Intrinsics& lens : lenses) {
    SCOPED_TRACE(name_of(lens.model));
    sim::SimulationOptions options = room(2, sim::room_path(1.5));
    options.rig = {{Lens(lens), SE3()}, {Lens(lens), SE3::transX(0.2)}};
    run(options).expect_unbroken(0.01);
  }
}

TEST(Odometry, StandingStillAddsNoKeyframesAndNoMotion) {
  for (const int cameras : {1, 2}) {
    const Outcome outcome = run(room(cameras, sim::make_path(2, [](double) { return SE3(); })));
    EXPECT_EQ(std::ranges::count(std::span(outcome.estimates).subspan(4), true, &Estimate::is_keyframe), 0);
    EXPECT_EQ(outcome.estimates.back().status,
              cameras == 1 ? TrackingStatus::kRotationOnly : TrackingStatus::kTracking);
    for (const TimedPose& pose : outcome.poses()) EXPECT_LT(pose.world_from_rig.log().norm(), 0.003);
  }
}

TEST(Odometry, OneCameraFollowsAPureRotationAndMovesOnAfterIt) {
  const auto pose = [](double time_s) {
    return SE3::transX(0.5 * ease(time_s, 0, 1.5)) * SE3::rotY(2.5 * ease(time_s, 1.5, 5)) *
           SE3::transX(0.5 * ease(time_s, 5, 6.5));
  };
  const Outcome outcome = run(room(1, sim::make_path(6.5, pose)));
  ASSERT_EQ(outcome.poses().size(), outcome.truth.size());
  EXPECT_EQ(outcome.estimates[95].status, TrackingStatus::kRotationOnly);
  EXPECT_EQ(outcome.estimates.back().status, TrackingStatus::kTracking);
  const SE3 found = outcome.poses().front().world_from_rig.inverse() * outcome.poses().back().world_from_rig;
  EXPECT_LT((found.so3().inverse() * pose(6.5).so3()).log().norm(), 0.02);
  const SE3 last_leg = outcome.poses()[100].world_from_rig.inverse() * outcome.poses().back().world_from_rig;
  EXPECT_GT(last_leg.translation().normalized().x(), 0.99);
}

TEST(Odometry, CopesWithExposureChangesTrafficAndDroppedFrames) {
  sim::SimulationOptions options = drive("stereo");
  options.exposure_stops = 1;
  options.traffic_per_s = 1;
  options.dropped_share = 0.15;
  run(options).expect_unbroken(0.25);
}

sim::SimulationOptions wait_for_lorry(Rig rig) {
  const auto pose = [](double time_s) {
    return SE3::transZ(10 * ease(time_s, -0.5, 2.5) + 8 * ease(time_s, 7.5, 10.5));
  };
  return {.rig = std::move(rig), .path = sim::make_path(10, pose), .seed = 3, .lorries_s = {5}};
}

TEST(Odometry, FollowsSuddenTurnsAtALowFrameRate) {
  run({.rig = sim::named_rig("stereo", kSize), .path = sim::loop_path(300), .fps = 5}).expect_unbroken(1);
}

TEST(Odometry, LorryThatCrossesTheViewDoesNotMoveAWaitingRig) {
  Rig wide = sim::named_rig("kitti-360", kSize);  // the lorry hides four fifths of its front view
  wide.erase(wide.begin() + 2, wide.end());
  run(wait_for_lorry(wide)).expect_unbroken(0.1);
}

TEST(Odometry, LorryThatFillsTheViewEndsThePiece) {
  for (const std::string_view rig : {"stereo", "mono"}) {
    const Outcome outcome = run(wait_for_lorry(sim::named_rig(rig, kSize)));
    EXPECT_GT(outcome.estimates.back().piece, 0) << rig;
    EXPECT_LT(outcome.error(rig == "mono").ate_m, 0.1) << rig;
  }
}

TEST(Odometry, OtherCamerasCarryTheRigWhileSomeAreCovered) {
  sim::SimulationOptions options = drive("kitti-360");
  options.cameras = {{.covered = {{2, 4}}}, {.covered = {{3, 5}}}, {.covered = {{0, 1}}}};
  run(options).expect_unbroken(0.25);
}

TEST(Odometry, CamerasMayRunAtDifferentRatesAndPhases) {
  sim::SimulationOptions options = drive("stereo");
  options.cameras = {{.fps = 15}, {.fps = 10, .phase_s = 0.021}};
  const Outcome outcome = run(options);
  outcome.expect_unbroken(0.5, /*with_scale=*/true);
  EXPECT_NEAR(
      outcome.submaps.back().keyframes.back().units_per_m * outcome.error(true).truth_from_estimate.scale, 1,
      0.03);
}

TEST(Odometry, SaysWhenItIsLostAndStartsANewPiece) {
  sim::SimulationOptions options = drive("stereo", 100);
  options.cameras = {{.covered = {{2, 7}}}, {.covered = {{2, 7}}}};
  const Outcome outcome = run(options);
  for (const Estimate& estimate : std::span(outcome.estimates).subspan(21, 48))
    EXPECT_EQ(estimate.status, TrackingStatus::kLost);
  EXPECT_LT(outcome.count(TrackingStatus::kLost), 55);
  EXPECT_EQ(outcome.estimates.back().piece, 1);
  EXPECT_LT(outcome.error(false, 1).ate_m, 0.15);
}

TEST(Odometry, ResumesAfterAFlash) {
  sim::SimulationOptions options = drive("stereo", 40);
  options.cameras = {{.covered = {{1.95, 2.15}}}, {.covered = {{1.95, 2.15}}}};
  const Outcome outcome = run(options);
  EXPECT_EQ(outcome.count(TrackingStatus::kLost), 2);
  EXPECT_EQ(outcome.estimates.back().piece, 0);
  EXPECT_LT(outcome.error().ate_m, 0.15);
}

TEST(Odometry, FollowsAKnockedCamera) {
  sim::SimulationOptions options = drive("stereo");
  options.cameras = {{}, {.knocks = {{3, Vec3(0.5, 0.3, -0.4)}}}};
  run(options).expect_unbroken(0.4);
}

TEST(Odometry, SecondCameraOfAStereoPairIsDecodedOnlyForKeyframes) {
  sim::Simulation simulation(room(2, sim::room_path(1)));
  SparseOdometry odometry(simulation.rig());
  std::atomic<int> decoded = 0;
  int keyframes = 0;
  while (auto image = simulation.next()) {
    if (image->camera == 1) image->pixels = [&, pixels = image->pixels] { return ++decoded, pixels(); };
    const auto estimate = odometry.add(std::move(*image));
    keyframes += estimate && estimate->is_keyframe ? 1 : 0;
  }
  EXPECT_EQ(decoded, keyframes);
  EXPECT_LT(keyframes, simulation.truth().size() / 2);
}

TEST(Odometry, SwappedCamerasAreNamedEvenIfTheRigStandsStill) {
  sim::Simulation simulation(room(2, sim::make_path(0.9, [](double) { return SE3(); })));
  SparseOdometry odometry(simulation.rig());
  const auto feed_swapped = [&] {
    while (auto image = simulation.next()) {
      image->camera = 1 - image->camera;
      odometry.add(std::move(*image));
    }
  };
  EXPECT_TRUE(refuses(feed_swapped, {"swapped"}));
}

TEST(Odometry, RefusesWhatDoesNotFitTheRig) {
  EXPECT_THROW(SparseOdometry({}), Error);
  SparseOdometry odometry(sim::named_rig("mono"));
  EXPECT_THROW(odometry.add({0, 0, [] { return cv::Mat(10, 10, CV_8UC1); }}), Error);
  EXPECT_THROW(odometry.add({1, 1}), Error);
}

}  // namespace
}  // namespace anyrig
