#include "calibration/rig_tracker.hpp"

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include "calibration/scenes.hpp"

namespace anyrig {
namespace {

const Vec3 kKnockDeg(0.5, 0.3, -0.4);

sim::SimulationOptions street() { return {.rig = sim::named_rig("stereo", 0.5), .noise_grey = 2}; }

const std::vector<Shot>& street_shots() {
  static const std::vector<Shot> kShots = render(street(), 8);
  return kShots;
}

// The second camera's estimate after all of the street's shots.
MountEstimate last_estimate(const Rig& given) {
  RigTracker tracker(given, RigTracker::Effort::kThorough);
  for (int frame = 0; const Shot& shot : street_shots()) update(tracker, frame++, shot);
  return tracker.estimates()[1];
}

TEST(RigTracker, LeavesAGoodCalibrationUntouched) {
  const Rig rig = street().rig;
  RigTracker tracker(rig);
  for (int frame = 0; const Shot& shot : street_shots()) {
    const MountEstimate& estimate = update(tracker, frame++, shot)[1];
    EXPECT_EQ(estimate.state, MountState::kOk);
    EXPECT_FALSE(estimate.intrinsics_suspect);
    EXPECT_PRED2(is_within, estimate.rotation.cwiseAbs(), 3 * estimate.covariance.diagonal().cwiseSqrt());
    EXPECT_EQ(estimate.correction_to_apply, Vec3::Zero());
    EXPECT_EQ(tracker.rig_to_apply()[1].rig_from_cam.matrix(), rig[1].rig_from_cam.matrix());
  }
}

TEST(RigTracker, RepairsACalibrationThatWasOffFromTheStart) {
  const MountEstimate estimate = last_estimate(before_turn(street().rig, 1, kKnockDeg));
  EXPECT_PRED2(is_within, error_deg(estimate.rotation, kKnockDeg), Vec3(0.01, 0.04, 0.01));
  EXPECT_PRED2(is_within, error_deg(estimate.correction_to_apply, kKnockDeg), Vec3(0.02, 0.08, 0.02));
  EXPECT_GT(estimate.offset_before_px, 2);
  EXPECT_LT(estimate.offset_after_px, 0.15);
  EXPECT_FALSE(estimate.intrinsics_suspect);
  EXPECT_EQ(estimate.rotation, last_estimate(before_turn(street().rig, 1, kKnockDeg)).rotation);
}

TEST(RigTracker, BlamesAWrongFocalLengthOnTheIntrinsics) {
  Rig rig = street().rig;
  Intrinsics wrong = rig[1].lens.intrinsics();
  wrong.fx = wrong.fy *= 1.015;
  rig[1].lens = Lens(wrong);
  const MountEstimate estimate = last_estimate(rig);
  EXPECT_EQ(estimate.state, MountState::kOk);
  EXPECT_TRUE(estimate.intrinsics_suspect);
  EXPECT_EQ(estimate.correction_to_apply, Vec3::Zero());
}

TEST(RigTracker, FollowsADrift) {
  constexpr int kFrames = 20;
  sim::SimulationOptions options = street();
  options.cameras = {{}, {.drift_deg_per_sqrt_s = 0.15}};
  sim::Simulation simulation(options);
  RigTracker tracker(options.rig, RigTracker::Effort::kThorough);
  Vec3 error = Vec3::Zero();
  for (int frame = 0; const Shot& shot : render(simulation, kFrames)) {
    const Vec3 truth_deg = simulation.mount_error(1, frame * kPeriodNs).log() / kDegree;
    error += error_deg(update(tracker, frame++, shot)[1].rotation, truth_deg) / kFrames;
  }
  EXPECT_PRED2(is_within, error, Vec3(0.015, 0.04, 0.015));
}

TEST(RigTracker, AnnouncesAndAppliesAKnockOnEitherCameraAtOnce) {
  constexpr int kKnocked = 4;
  for (const int camera : {0, 1}) {
    sim::SimulationOptions knocked = street();
    knocked.rig = before_turn(knocked.rig, camera, -kKnockDeg);
    const std::vector<Shot> later = render(knocked, 8);
    RigTracker tracker(street().rig);
    for (int frame = 0; frame < 8; ++frame) {
      const MountEstimate& estimate =
          update(tracker, frame, (frame < kKnocked ? street_shots() : later)[frame])[1];
      EXPECT_EQ(estimate.state, frame == kKnocked ? MountState::kMoved : MountState::kOk) << frame;
      const Vec3 truth_deg = (frame < kKnocked ? 0 : camera == 1 ? 1 : -1) * kKnockDeg;
      EXPECT_PRED2(is_within, error_deg(estimate.correction_to_apply, truth_deg), Vec3(0.04, 0.15, 0.05))
          << frame;
    }
    const SE3 truth = knocked.rig[0].rig_from_cam.inverse() * knocked.rig[1].rig_from_cam;
    EXPECT_NEAR(tracker.rig_to_apply()[1].rig_from_cam.translation().y(), truth.translation().y(), 0.0015);
  }
}

TEST(RigTracker, ChainsFisheyesToCameraZero) {
  const Lens lens({LensModel::kKannalaBrandt, 400, 400, 150, 150, 199.5, 199.5, {0.01, 0, 0, 0}});
  Rig rig;  // the last camera looks the opposite way to the first
  for (int i = 0; i < 3; ++i)
    rig.push_back({lens, SE3::transZ(-0.1) * SE3::rotY(i * 90 * kDegree) * SE3::transZ(0.1)});
  const Vec3 turn_deg(0.8, -1, 0.6);
  RigTracker tracker(before_turn(rig, 2, turn_deg), RigTracker::Effort::kThorough);
  for (int frame = 0; const Shot& shot : render({.world = sim::World::kRoom, .rig = rig, .fps = 2}, 6))
    update(tracker, frame++, shot);
  EXPECT_PRED2(is_within, error_deg(tracker.estimates()[1].rotation, Vec3::Zero()), Vec3(0.05, 0.2, 0.05));
  EXPECT_PRED2(is_within, error_deg(tracker.estimates()[2].rotation, turn_deg), Vec3(0.1, 0.3, 0.1));
  EXPECT_EQ(tracker.estimates()[2].state, MountState::kOk);
}

TEST(RigTracker, KeepsItsEstimateWhileItCannotObserve) {
  const Shot& shot = street_shots()[0];
  const cv::Mat black = cv::Mat::zeros(shot[0].size(), CV_8U);
  cv::Mat noise = black.clone();
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 60);
  RigTracker tracker(before_turn(street().rig, 1, kKnockDeg));
  const Vec3 rotation = update(tracker, 0, shot)[1].rotation;

  int frame = 1;
  for (const Shot& blind :
       {Shot{black, shot[1]}, Shot{shot[0], black + 200}, Shot{shot[0], noise}, Shot{shot[0]}})
    EXPECT_EQ(update(tracker, frame++, blind)[1].state, MountState::kUnobservable) << frame;
  EXPECT_EQ(update(tracker, frame++, shot, 5'000'000)[1].state, MountState::kUnobservable);
  EXPECT_EQ(tracker.estimates()[1].rotation, rotation);
  EXPECT_EQ(update(tracker, frame, shot)[1].state, MountState::kOk);
}

TEST(RigTracker, CorrectsNothingFromImagesThatOnlyClaimToBeTakenTogether) {
  sim::SimulationOptions options = street();
  options.cameras = {{}, {.phase_s = 0.02, .clock_offset_s = 0.02}};
  RigTracker tracker(options.rig);
  for (int frame = 0; const Shot& shot : render(options, 8)) {
    EXPECT_EQ(update(tracker, frame++, shot)[1].correction_to_apply, Vec3::Zero());
  }
  EXPECT_EQ(tracker.estimates()[1].state, MountState::kUnobservable);
}

TEST(RigTracker, UsesNoCameraWithoutOverlap) {
  const RigTracker tracker(sim::named_rig("ring"));
  for (int camera = 1; camera < 5; ++camera) {
    EXPECT_FALSE(tracker.uses(camera));
    EXPECT_EQ(tracker.estimates()[camera].state, MountState::kUnobservable);
  }
}

}  // namespace
}  // namespace anyrig
