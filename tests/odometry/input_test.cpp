// How images and depth reach the odometry.

#include <algorithm>

#include <gmock/gmock.h>

#include "geometry/error.hpp"
#include "odometry/capture.hpp"
#include "odometry/depth.hpp"

namespace anyrig {
namespace {

using testing::ElementsAre;
using Times = std::vector<TimeNs>;

// Takes each camera's times. A capture is written as "camera@time camera@time ...".
std::vector<std::string> captures_of(const std::vector<Times>& cameras, TimeNs unit_ns = 1'000'000) {
  std::vector<Image> images;
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    for (const TimeNs time : cameras[camera]) images.push_back({camera, time * unit_ns});
  }
  std::ranges::stable_sort(images, {}, &Image::time_ns);
  std::vector<std::string> captures;
  const auto note = [&](const std::optional<Capture>& capture) {
    if (!capture) return;
    std::string text;
    for (const Image& image : *capture) {
      text += ' ' + std::to_string(image.camera) + '@' + std::to_string(image.time_ns / unit_ns);
    }
    captures.push_back(text.substr(1));
  };
  CaptureAssembler assembler(static_cast<int>(cameras.size()));
  for (const Image& image : images) note(assembler.add(image));
  note(assembler.flush());
  return captures;
}

TEST(CaptureAssembler, HandsOnACompleteCaptureAtOnce) {
  CaptureAssembler assembler(2);
  EXPECT_FALSE(assembler.add({1, 5}));
  EXPECT_EQ(assembler.add({0, 5})->front().camera, 0);
  EXPECT_FALSE(assembler.flush());
  EXPECT_TRUE(CaptureAssembler(1).add({0, 5}));
}

TEST(CaptureAssembler, StaysInStepAfterDroppedFrames) {
  EXPECT_THAT(captures_of({{0, 100, 300, 400, 500}, {1, 101, 201, 301, 499}}),
              ElementsAre("0@0 1@1", "0@100 1@101", "1@201", "0@300 1@301", "0@400", "0@500 1@499"));
}

TEST(CaptureAssembler, KeepsThePaceOfTheFastestCamera) {
  EXPECT_THAT(captures_of({{0, 150, 300}, {0, 50, 100, 150, 200, 250, 300}}),
              ElementsAre("0@0 1@0", "1@50", "1@100", "0@150 1@150", "1@200", "1@250", "0@300 1@300"));
}

TEST(CaptureAssembler, GroupsStaggeredAndAlternatingCameras) {
  EXPECT_THAT(captures_of({{0, 100}, {25, 125}, {50, 150}, {75, 175}}),
              ElementsAre("0@0 1@25 2@50 3@75", "0@100 1@125 2@150 3@175"));
  EXPECT_THAT(captures_of({{50, 150, 250}, {0, 100, 200}}),
              ElementsAre("0@50 1@0", "0@150 1@100", "0@250 1@200"));
}

TEST(CaptureAssembler, DoesNotWaitForASilentCamera) {
  EXPECT_THAT(captures_of({{0, 100}, {}, {0, 100}}), ElementsAre("0@0 2@0", "0@100 2@100"));
}

TEST(CaptureAssembler, PairsImagesWhoseTimesOnlyCountThem) {
  EXPECT_THAT(captures_of({{0, 1, 2}, {0, 1, 2}}, 1), ElementsAre("0@0 1@0", "0@1 1@1", "0@2 1@2"));
}

TEST(CaptureAssembler, RefusesABadImageAndCarriesOn) {
  CaptureAssembler assembler(2);
  assembler.add({0, 100});
  for (const Image& bad : {Image{0, 100}, Image{1, 99}, Image{2, 100}, Image{-1, 100}}) {
    EXPECT_THROW(assembler.add(bad), Error);
  }
  EXPECT_EQ(assembler.add({1, 100})->size(), 2);
}

class Depth : public testing::Test {
 protected:
  float inverse_range_at(const Vec2f& pixel, const SE3& depth_from_colour = {}) const {
    return DepthLookup(depth_m, lens, depth_from_colour).inverse_range_per_m(pixel);
  }

  const Lens lens{{LensModel::kPinhole, 160, 120, 100, 100, 80, 60}};
  cv::Mat_<float> depth_m = cv::Mat_<float>(120, 160, 2.0F);
};

TEST_F(Depth, BecomesRangeAlongTheRay) {
  EXPECT_FLOAT_EQ(inverse_range_at({80, 60}), 1 / 2.0);
  EXPECT_FLOAT_EQ(inverse_range_at({155, 60}), 1 / 2.5);
}

TEST_F(Depth, AllowsForMotionBetweenColourAndDepth) {
  // A slanted wall: the points p of the depth camera's frame with wall . p = 1.
  const Vec3 wall(0.2, -0.1, 0.5);
  for (auto it = depth_m.begin(); it != depth_m.end(); ++it) {
    const Vec3 bearing = *lens.unproject(Vec2(it.pos().x, it.pos().y));
    *it = static_cast<float>(bearing.z() / wall.dot(bearing));
  }
  const SE3 motion(SO3::exp({0.02, 0.08, -0.03}), Vec3(0.1, -0.03, 0.05));
  for (const Vec2f& pixel : {Vec2f(80, 60), Vec2f(30, 90), Vec2f(130, 20)}) {
    const double truth =
        wall.dot(motion.so3() * *lens.unproject(pixel.cast<double>())) / (1 - wall.dot(motion.translation()));
    EXPECT_NEAR(inverse_range_at(pixel, motion), truth, 0.004 * truth);
  }
}

TEST_F(Depth, IsUnknownNearHolesEdgesAndTheBorder) {
  for (const float bad : {0.0F, -2.0F, 2.5F, NAN, INFINITY}) {
    depth_m.colRange(82, 160) = bad;
    EXPECT_EQ(inverse_range_at({80, 60}), 0) << bad;
    EXPECT_GT(inverse_range_at({79, 60}), 0) << bad;
  }
  for (const Vec2f& pixel : {Vec2f(1, 60), Vec2f(40, 118), Vec2f(-500, 60), Vec2f(NAN, 60)}) {
    EXPECT_EQ(inverse_range_at(pixel), 0);
  }
  EXPECT_EQ(inverse_range_at({40, 60}, SE3::rotY(3)), 0);
}

TEST_F(Depth, MayBeMissingButNotMisshapen) {
  EXPECT_EQ(DepthLookup({}, lens, {}).inverse_range_per_m({80, 60}), 0);
  EXPECT_THROW(DepthLookup(cv::Mat(120, 160, CV_16U), lens, {}), Error);
  EXPECT_THROW(DepthLookup(cv::Mat(60, 80, CV_32F), lens, {}), Error);
}

}  // namespace
}  // namespace anyrig
