#include <gmock/gmock.h>

#include "learned/streamrig/guide.hpp"
#include "learned/streamrig/validation.hpp"
#include "sim/rigs.hpp"

namespace anyrig {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr TimeNs kPeriodNs = 100'000'000;

// A bend at 10 m/s.
SE3 pose_of_frame(int frame) { return SE3::exp(frame * Vec6(0, 0, 1, 0, 0.01, 0)); }

std::vector<Group> drive(int frames, int camera = Group::kAllCameras) {
  std::vector<Group> groups(frames);
  for (int i = 0; i < frames; ++i) groups[i] = {i * kPeriodNs, camera, {pose_of_frame(i)}};
  return groups;
}

TEST(SquareView, ShowsEachDirectionWhereItsPinholeSays) {
  for (const char* name : {"kitti-360", "handheld"}) {
    for (const Camera& camera : sim::named_rig(name)) {
      const Lens& lens = camera.lens;
      // Each pixel holds its own coordinates.
      cv::Mat2f ramp(lens.height(), lens.width());
      for (auto pixel = ramp.begin(); pixel != ramp.end(); ++pixel) *pixel = cv::Point2f(pixel.pos());
      const SquareView view(lens);
      const cv::Mat2f square = view.render(ramp);
      EXPECT_GE(view.pinhole().fx, 112);
      for (const auto& [x, y] : {std::pair(0, 0), {223, 0}, {100, 150}, {223, 223}}) {
        const Vec2 expected = *lens.project(*Lens(view.pinhole()).unproject(Vec2(x, y)));
        EXPECT_LT((Vec2(square(y, x)[0], square(y, x)[1]) - expected).norm(), 0.7) << name;
      }
    }
  }
}

TEST(SquareView, FollowsThePublishedRecipes) {
  const Intrinsics front =
      SquareView(Lens({LensModel::kPinhole, 1408, 376, 552.5, 552.5, 682, 238.8})).pinhole();
  EXPECT_NEAR(front.fx, 552.5 * 224 / 376, 1e-9);
  EXPECT_NEAR(front.cx, 112, 1e-9);
  EXPECT_NEAR(front.cy, 238.8 * 224 / 376, 1e-9);
  const Intrinsics side = SquareView(sim::named_rig("kitti-360")[2].lens).pinhole();
  EXPECT_EQ(side.fx, 112);
  EXPECT_EQ(side.cx, 111.5);
}

TEST(StreamRigSamples, DrawsLengthsInProportionAndWindowsWithinStretches) {
  sim::Random random(1);
  std::map<int, int> counts;
  for (int i = 0; i < 9000; ++i) ++counts[draw_length(2, 4, random)];
  for (const int length : {2, 3, 4}) EXPECT_NEAR(counts[length], 1000 * length, 150);

  std::vector<Group> groups = drive(40);
  groups.erase(groups.begin() + 32, groups.begin() + 37);
  groups.erase(groups.begin() + 6, groups.begin() + 11);
  const std::vector<Stretch> stretches = stretches_of(groups, 2 * kPeriodNs, 6);
  ASSERT_EQ(stretches.size(), 2);
  std::map<TimeNs, int> gaps;
  for (int i = 0; i < 200; ++i) {
    const Sample window = draw_window(stretches, 6, 3, random);
    for (int k = 1; k < 6; ++k) ++gaps[(window[k]->time_ns - window[k - 1]->time_ns) / kPeriodNs];
    const auto frames = static_cast<int>((window.back()->time_ns - window.front()->time_ns) / kPeriodNs);
    EXPECT_LT((labels_of(window).back().inverse() * pose_of_frame(frames)).log().norm(), 1e-9);
  }
  EXPECT_THAT(gaps, testing::ElementsAre(testing::Key(1), testing::Key(2), testing::Key(3)));
}

TEST(StreamRigSamples, PairsGroupsThatOverlap) {
  const std::vector<Tracks> tracks{{SquareRig(sim::named_rig("mono")).pinholes, drive(100, 0), 20}};
  const std::vector<Group>& groups = tracks[0].groups;
  EXPECT_EQ(overlap(tracks[0], groups[3], groups[3]), 1);
  EXPECT_EQ(overlap(tracks[0], groups[3], groups[90]), 0);
  sim::Random random(1);
  int backwards = 0;
  for (int i = 0; i < 100; ++i) {
    const Sample pair = draw_pair(tracks, 20, 0.5, random);
    EXPECT_NE(pair[0], pair[1]);
    EXPECT_GE(overlap(tracks[0], *pair[0], *pair[1]), 0.5);
    backwards += pair[1] < pair[0] ? 1 : 0;
  }
  EXPECT_NEAR(backwards, 50, 20);
}

TEST(StreamRigValidation, ChainsBlocksAtAnyPace) {
  const std::vector<Group> groups = drive(150);
  const std::vector<Stretch> stretches{groups};
  for (const Cadence cadence : {Cadence{2, 1}, {5, 3}, {24, 2}})
    EXPECT_LT(drift_pct(stretches, cadence, mean_motion(stretches, cadence.stride)), 1e-6);
  EXPECT_GT(drift_pct(stretches, {3, 1}, mean_motion(stretches, 2)), 50);
}

// Reads the frame's number from the images' brightness.
class Oracle : public StreamRigNetwork {
 public:
  int cameras() const override { return 2; }
  const std::map<std::string, std::string>& metadata() const override { return metadata_; }
  Stream start(const Rig& /*pinholes*/, const StreamRigCard& /*card*/) const override {
    return [this](std::span<const cv::Mat> views) {
      return pose_of_frame(shown.emplace_back(views[1].at<uchar>(0)));
    };
  }

  mutable std::vector<int> shown;

 private:
  std::map<std::string, std::string> metadata_;
};

TEST(StreamRigGuide, PosesEveryFrameButThoseOfALongOutage) {
  const Rig rig = sim::named_rig("stereo", 0.1);
  const auto oracle = std::make_shared<Oracle>();
  StreamRigGuide guide(oracle, StreamRigCard::read({}, 2, "model"), "model", rig);
  std::vector<GuidedPose> poses;
  for (int frame = 0; frame < 35; ++frame) {
    const auto pixels = [&rig, frame] { return cv::Mat1b(rig[0].lens.height(), rig[0].lens.width(), frame); };
    Capture capture{{0, frame * kPeriodNs, pixels}};
    if (frame != 6 && (frame < 12 || frame >= 30)) capture.push_back({1, frame * kPeriodNs, pixels});
    std::ranges::move(guide.add(capture, true), std::back_inserter(poses));
  }
  std::ranges::move(guide.finish(), std::back_inserter(poses));

  EXPECT_THAT(oracle->shown, testing::ElementsAre(0, 3, 5, 8, 11, 30, 33, 34));
  ASSERT_EQ(poses.size(), 35);
  for (int frame = 0; frame < 35; ++frame) {
    const GuidedPose& pose = poses[frame];
    EXPECT_EQ(pose.time_ns, frame * kPeriodNs);
    EXPECT_EQ(pose.starts_anew, frame == 0 || frame == 30);
    ASSERT_EQ(pose.odom_from_rig.has_value(), frame < 12 || frame >= 30);
    EXPECT_LT(
        (pose.odom_from_rig.value_or(pose_of_frame(frame)).inverse() * pose_of_frame(frame)).log().norm(),
        1e-9);
  }
  EXPECT_THAT(guide.warnings(), testing::ElementsAre(HasSubstr("18 frames")));
}

TEST(StreamRigCard, RefusesOtherRigs) {
  const Rig stereo = SquareRig(sim::named_rig("stereo")).pinholes;
  const StreamRigCard card = StreamRigCard::read(
      StreamRigCard{2, 4, kPeriodNs, false, rig_signature(stereo)}.metadata(), 2, "model");
  EXPECT_EQ(card.block, 4);
  EXPECT_EQ(card.period_ns, kPeriodNs);
  card.check(SquareRig(sim::named_rig("stereo", 0.5)).pinholes, "model", "drive");

  Rig wider = stereo;
  wider[1].rig_from_cam = SE3::transX(0.7);
  EXPECT_THAT([&] { card.check(wider, "model", "drive"); },
              ThrowsMessage<Error>(HasSubstr("camera 1 of drive")));
  const StreamRigCard nclt = StreamRigCard::read({}, 5, "model");
  EXPECT_EQ(nclt.block, 24);
  EXPECT_THAT([&] { nclt.check(stereo, "model", "drive"); },
              ThrowsMessage<Error>(HasSubstr("5 cameras, and drive has 2")));
}

}  // namespace
}  // namespace anyrig
