#include <gmock/gmock.h>

#include "io/files.hpp"
#include "learned/window_registration.hpp"
#include "pipeline/window_trial.hpp"

namespace anyrig {
namespace {

const Faults kRaving{.raves = [](TimeNs, bool) { return true; }};

sim::SimulationOptions stereo_drive(Trajectory path) {
  sim::SimulationOptions world = assisted_drive(std::move(path), 0.4);
  world.cameras.clear();
  return world;
}

SlamOptions assisted(const KnownFootage& footage, const Faults& faults) {
  SlamOptions options;
  assist_sparse_odometry(std::make_shared<StandIn>(footage, faults), options);
  return options;
}

// Of all pairs of a loop's places, the network is asked about a spread.
TEST(WindowRegistration, BelievesTrueLoopsAndNoOthers) {
  const KnownFootage footage(stereo_drive(sim::loop_path(250, 5)));
  const SlamOptions options = assisted(footage, {});
  SlamLoop loop([](const Record&) {});
  loop.start({footage.rig}, {.annotators = options.annotators});
  for (const Image& image : footage.images) loop.add(image);
  const Map& map = loop.atlas().map();
  const auto truth_of = [&](int node) {
    return sim::pose_at(footage.path, map.nodes[node].keyframe.time_ns);
  };

  const WindowRegistration sane(options.side_windows);
  const WindowRegistration raving(assisted(footage, kRaving).side_windows);
  int near = 0;
  int believed = 0;
  for (int recent = 40; recent + 1 < std::ssize(map.nodes); recent += 4) {
    Submap current = map.excerpt(recent, 1);
    std::ranges::reverse(current.keyframes);
    for (int old = 1; old + 30 < recent; ++old) {
      const SE3 truth = truth_of(old).inverse() * truth_of(recent);
      const bool is_near = truth.translation().norm() < 4;
      if (!is_near && (old + recent) % 37 != 0) continue;
      const Submap earlier = map.excerpt(old, Registration::kOldRadius);
      const auto answer = sane.relate(earlier, current);
      near += is_near ? 1 : 0;
      if (!std::holds_alternative<Loop>(answer)) continue;
      believed += is_near ? 1 : 0;
      const SE3 error = truth.inverse() * std::get<Loop>(answer).old_from_new.rigid;
      EXPECT_LT(error.translation().norm(), 0.3 + 0.1 * truth.translation().norm()) << old << " " << recent;
      EXPECT_LT(error.so3().log().norm(), 0.02);
      EXPECT_TRUE(std::holds_alternative<RejectionReason>(raving.relate(earlier, current)));
    }
  }
  EXPECT_GT(near, 5);
  EXPECT_GT(believed, 0.8 * near);
}

TEST(BridgedOdometry, CarriesTheSparseOdometryOverALostStretchUnlessTheNetworkRaves) {
  KnownFootage footage(stereo_drive(sim::drive_path(90)));
  for (Image& image : footage.images) {
    // To the odometry this is a plain wall, while the network still sees its way.
    if (image.time_ns > 4'000'000'000 && image.time_ns < 7'500'000'000)
      image.mask = cv::Mat::zeros(image.pixels().size(), CV_8U);
  }
  const Trial alone(footage, footage.rig, {}, /*refine=*/true);
  ASSERT_LT(alone.pieces.at(0).size(), footage.truth.size() - 20);

  const Trial bridged(footage, footage.rig, assisted(footage, {}), /*refine=*/true);
  ASSERT_EQ(bridged.pieces.at(0).size(), footage.truth.size());
  EXPECT_TRUE(std::ranges::is_sorted(bridged.pieces[0], {}, &TimedPose::time_ns));
  EXPECT_LT(bridged.error.ate_m, 0.7);

  const Trial raving(footage, footage.rig, assisted(footage, kRaving), /*refine=*/true);
  EXPECT_EQ(raving.pieces.size(), alone.pieces.size());
  EXPECT_EQ(raving.error.errors_m, alone.error.errors_m);
}

class NetworkDepth : public InFolder {
 protected:
  std::vector<ColouredPoint> cloud_of(const KnownFootage& footage, const SlamOptions& options) {
    Slam slam(footage.rig, folder / std::to_string(runs_++), options);
    for (const Image& image : footage.images) slam.add(image);
    return slam.finish(DenseOptions{footage.replay()}).cloud;
  }

 private:
  int runs_ = 0;
};

TEST_F(NetworkDepth, FillsTheGapsThatStereoLeavesUnlessItIsNonsense) {
  const KnownFootage footage(stereo_drive(sim::drive_path(20)));
  const std::size_t by_stereo = cloud_of(footage, {}).size();
  EXPECT_EQ(cloud_of(footage, assisted(footage, kRaving)).size(), by_stereo);

  const std::vector<ColouredPoint> cloud = cloud_of(footage, assisted(footage, {}));
  EXPECT_GT(cloud.size(), 1.2 * static_cast<double>(by_stereo));
  // The world is the first camera's frame, and what that sees must not lie in front of its true depth.
  const cv::Mat1f depth_m = footage.depth_m.begin()->second();
  std::vector<double> ratios;
  for (const ColouredPoint& point : cloud) {
    const auto pixel = footage.rig[0].lens.project(point.position.cast<double>());
    const float truth_m =
        pixel && footage.rig[0].lens.contains(*pixel) ? depth_m(cvRound(pixel->y()), cvRound(pixel->x())) : 0;
    if (truth_m > 0) ratios.push_back(point.position.z() / truth_m);
  }
  EXPECT_GT(quantile(ratios, 0.05), 0.9);
  EXPECT_LT(quantile(ratios, 0.3), 1.02);
}

}  // namespace
}  // namespace anyrig
