#include "odometry/guided_odometry.hpp"

#include <set>

#include <gtest/gtest.h>

#include "geometry/statistics.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

// Answers with the truth for the keyframes, four at a time, after `spoil` has had its way.
class TrueGuide : public Guide {
 public:
  using Spoiler = std::function<void(GuidedPose&)>;

  TrueGuide(const sim::Simulation& simulation, Spoiler spoil)
      : simulation_(simulation), spoil_(std::move(spoil)) {}

  std::vector<GuidedPose> add(const Capture& capture, bool is_keyframe) override {
    const TimeNs time_ns = capture.front().time_ns;
    if (is_keyframe) {
      spoil_(poses_.emplace_back(
          GuidedPose{time_ns, sim::pose_at(simulation_.truth(), time_ns), false, ScaleSource::kStereo}));
    }
    return poses_.size() == 4 ? finish() : std::vector<GuidedPose>();
  }
  std::vector<GuidedPose> finish() override { return std::exchange(poses_, {}); }
  const Rig& rig() const override { return simulation_.rig(); }

 private:
  const sim::Simulation& simulation_;
  Spoiler spoil_;
  std::vector<GuidedPose> poses_;
};

struct GuidedOutcome {
  Trajectory truth;
  std::vector<Estimate> estimates;
  std::vector<Submap> submaps;
  std::vector<std::string> warnings;
};

GuidedOutcome drive(const TrueGuide::Spoiler& spoil, const std::vector<sim::TimeSpan>& covered = {}) {
  sim::Simulation simulation({.rig = sim::named_rig("mono", 0.4),
                              .path = sim::drive_path(60),
                              .cameras = {{.covered = covered}},
                              .noise_grey = 2});
  GuidedOdometry odometry(std::make_unique<TrueGuide>(simulation, spoil), {});
  GuidedOutcome outcome{simulation.truth()};
  while (auto image = simulation.next()) {
    if (auto estimate = odometry.add(std::move(*image))) outcome.estimates.push_back(*estimate);
  }
  while (auto estimate = odometry.catch_up()) outcome.estimates.push_back(*estimate);
  odometry.finish();
  outcome.submaps = odometry.take_submaps();
  outcome.warnings = odometry.warnings();
  return outcome;
}

TEST(GuidedOdometry, PosesEveryFrameAndFindsLandmarksThatFitThePoses) {
  const GuidedOutcome outcome = drive([](GuidedPose&) {});
  ASSERT_EQ(outcome.estimates.size(), outcome.truth.size());
  for (std::size_t i = 0; i < outcome.truth.size(); ++i) {
    const Estimate& estimate = outcome.estimates[i];
    ASSERT_EQ(estimate.time_ns, outcome.truth[i].time_ns);
    ASSERT_EQ(estimate.status, TrackingStatus::kTracking);
    EXPECT_LT((estimate.odom_from_rig.translation() - outcome.truth[i].world_from_rig.translation()).norm(),
              0.25);
  }
  std::size_t frames = 0;
  std::vector<int> agreeing;
  for (const Submap& submap : outcome.submaps) {
    frames += submap.keyframes.size() + submap.frames.size();
    for (const Keyframe& keyframe : submap.keyframes) {
      EXPECT_EQ(keyframe.views[0].descriptors.size(), keyframe.views[0].observations.size());
      const auto fit = solve_again(keyframe, submap.rig, [&](LandmarkId id) {
        return PointEstimate{submap.find(id)->point, submap.find(id)->inverse_distance_sigma};
      });
      agreeing.push_back(fit ? fit->count_within(3) : 0);
    }
  }
  EXPECT_EQ(frames, outcome.truth.size());
  EXPECT_LT(agreeing.size(), frames * 2 / 3);
  EXPECT_GT(median(agreeing), 100);
  EXPECT_TRUE(outcome.warnings.empty());
}

TEST(GuidedOdometry, PosesThatTheImagesContradictAreLostTracking) {
  const auto is_spoilt = [](TimeNs time_ns) { return time_ns > 3'000'000'000 && time_ns < 4'500'000'000; };
  for (const double turn_rad : {0.1, std::numeric_limits<double>::quiet_NaN()}) {
    int count = 0;
    const GuidedOutcome outcome = drive([&](GuidedPose& pose) {
      if (!is_spoilt(pose.time_ns)) return;
      if (std::isnan(turn_rad)) pose.odom_from_rig->translation().x() = turn_rad;
      if (!std::isnan(turn_rad)) *pose.odom_from_rig *= SE3::rotX(++count * turn_rad);
    });
    std::set<int> pieces;
    for (const Estimate& estimate : outcome.estimates) {
      if (estimate.status == TrackingStatus::kLost) continue;
      EXPECT_FALSE(is_spoilt(estimate.time_ns));
      pieces.insert(estimate.piece);
    }
    EXPECT_EQ(outcome.estimates.size(), outcome.truth.size());
    EXPECT_EQ(pieces.size(), 2);
    EXPECT_EQ(outcome.warnings.size(), std::isnan(turn_rad) ? 0 : 1);
  }
}

TEST(GuidedOdometry, NoGuideIsBelievedWhileTheCameraIsCovered) {
  const GuidedOutcome outcome = drive([](GuidedPose&) {}, {{2.95, 4.05}});
  const auto lost = std::ranges::count(outcome.estimates, TrackingStatus::kLost, &Estimate::status);
  EXPECT_GE(lost, 11);
  EXPECT_LE(lost, 16);
}

}  // namespace
}  // namespace anyrig
