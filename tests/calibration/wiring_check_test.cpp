#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "calibration/scenes.hpp"
#include "geometry/error.hpp"

namespace anyrig {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A hand-held pair that looks slightly inwards, through unequal lenses.
Rig skewed_rig() {
  Rig rig = sim::named_rig("handheld", 0.6);
  rig[1].rig_from_cam.so3() = SO3::exp(Vec3(2, -5, 1) * kDegree);
  Intrinsics longer = rig[1].lens.intrinsics();
  longer.fx = longer.fy *= 1.1;
  rig[1].lens = Lens(longer);
  return rig;
}

void expect_refusal(const Rig& given, const std::vector<Shot>& shots) {
  RigTracker tracker(given);
  const auto track = [&] {
    for (int frame = 0; const Shot& shot : shots)
      EXPECT_EQ(update(tracker, frame++, shot)[1].state, MountState::kUnobservable);
  };
  EXPECT_THAT(track, ThrowsMessage<Error>(AllOf(HasSubstr("swapped"), HasSubstr("inverted"))));
}

TEST(WiringCheck, NamesSwappedCamerasAndAnInvertedExtrinsic) {
  for (const sim::SimulationOptions& options : {sim::SimulationOptions{.rig = sim::named_rig("stereo", 0.5)},
                                                {.world = sim::World::kRoom, .rig = skewed_rig()}}) {
    std::vector<Shot> shots = render(options, 4);
    Rig inverted = options.rig;
    inverted[1].rig_from_cam = inverted[1].rig_from_cam.inverse();
    expect_refusal(inverted, shots);
    for (Shot& shot : shots) std::swap(shot[0], shot[1]);
    expect_refusal(options.rig, shots);
  }
}

TEST(WiringCheck, NamesMillimetres) {
  Rig rig = sim::named_rig("stereo");
  rig[1].rig_from_cam.translation() = Vec3(18, 0, 0);
  EXPECT_THAT([&] { RigTracker{rig}; }, ThrowsMessage<Error>(HasSubstr("millimetres")));
}

// A wall whose pattern repeats sideways, as a rectified pair sees it.
Shot wall(const Lens& lens, int period_px, int disparity_px, int seed) {
  cv::RNG random(seed);
  cv::Mat tile(lens.height(), period_px, CV_8U);
  random.fill(tile, cv::RNG::UNIFORM, 0, 256);
  cv::Mat texture = cv::repeat(tile, 1, 2 * lens.width() / period_px + 1);
  cv::GaussianBlur(texture, texture, {}, 1.5);
  Shot shot;
  for (const int left : {0, disparity_px}) {
    cv::Mat noise(lens.height(), lens.width(), CV_8U);
    random.fill(noise, cv::RNG::UNIFORM, 0, 3);
    shot.emplace_back(texture.colRange(left, left + lens.width()) + noise);
  }
  return shot;
}

TEST(WiringCheck, NeverRefusesAGoodRigBeforeRepeatedTexture) {
  const Rig rig = sim::named_rig("stereo", 0.4);
  for (const int period_px : {12, 40, 55, 90, 130}) {
    for (const int disparity_px : {3, 30, 75}) {  // the last is too near to be matched
      RigTracker tracker(rig);
      for (int frame = 0; frame < 6; ++frame) {
        EXPECT_NO_THROW(update(tracker, frame, wall(rig[0].lens, period_px, disparity_px, frame)))
            << period_px << " " << disparity_px;
      }
    }
  }
}

TEST(WiringCheck, TakesAFarSceneBeyondInfinityForYaw) {
  const Rig rig = sim::named_rig("stereo", 0.5);
  const Shot far = wall(rig[0].lens, 2000, 0, 1);
  for (const double yaw_deg : {-0.8, 0.0, 0.8}) {
    RigTracker tracker(before_turn(rig, 1, {0, yaw_deg, 0}));
    for (int frame = 0; frame < 6; ++frame) EXPECT_EQ(update(tracker, frame, far)[1].state, MountState::kOk);
    EXPECT_NEAR(tracker.estimates()[1].rotation.y() / kDegree, yaw_deg, 0.05);
  }
}

}  // namespace
}  // namespace anyrig
