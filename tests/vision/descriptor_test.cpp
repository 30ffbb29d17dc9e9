#include "vision/descriptor.hpp"

#include <numeric>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "vision/collage.hpp"
#include "vision/corners.hpp"

namespace anyrig {
namespace {

// Corners that stay in sight in every view.
std::vector<Vec2f> central_corners(const Pyramid& pyramid) {
  std::vector<Vec2f> pixels;
  for (const Corner& corner : detect_corners(pyramid, 1)) {
    if ((corner.pixel - Vec2f(240, 180)).norm() < 125) pixels.push_back(corner.pixel);
  }
  return pixels;
}

std::vector<int> one_group_each(std::size_t count) {
  std::vector<int> groups(count);
  std::iota(groups.begin(), groups.end(), 0);
  return groups;
}

double share_found_again(const CollageView& view, const Vec2f& error = Vec2f::Zero()) {
  const Pyramid first = CollageView{}.of(collage(1));
  const std::vector<Vec2f> pixels = central_corners(first);
  std::vector<Vec2f> moved = pixels;
  for (Vec2f& pixel : moved) pixel = view(pixel) + error;
  const auto matches = match_descriptors(describe(view.of(collage(1)), 0, moved), describe(first, 0, pixels),
                                         one_group_each(pixels.size()));
  const auto right = std::ranges::count_if(matches, [](const Match& m) { return m.query == m.reference; });
  EXPECT_GE(right, 0.97 * static_cast<double>(matches.size()));
  return static_cast<double>(right) / static_cast<double>(pixels.size());
}

Descriptor with_first_bits(int count) { return {(1ULL << count) - 1, 0, 0, 0}; }

TEST(Descriptor, SurvivesRollLightZoomAndPositionError) {
  EXPECT_GT(share_found_again({.roll_deg = 37}), 0.95);
  EXPECT_GT(share_found_again({.roll_deg = 180, .gain = 0.3}), 0.95);
  EXPECT_GT(share_found_again({.zoom = 1.3}), 0.5);
  EXPECT_GT(share_found_again({.zoom = 1 / 1.3}), 0.35);
  EXPECT_GT(share_found_again({}, {1, 1}), 0.7);
}

TEST(Descriptor, BitsAreBalancedAndUnrelatedPicturesDoNotMatch) {
  const auto describe_collage = [](int seed) {
    const Pyramid pyramid = CollageView{}.of(collage(seed));
    return describe(pyramid, 0, central_corners(pyramid));
  };
  const std::vector<Descriptor> ours = describe_collage(1);
  const std::vector<Descriptor> theirs = describe_collage(2);
  for (int bit = 0; bit < 256; ++bit) {
    const auto set =
        std::ranges::count_if(ours, [&](const Descriptor& d) { return (d[bit / 64] >> bit % 64 & 1) != 0; });
    EXPECT_NEAR(static_cast<double>(set) / static_cast<double>(ours.size()), 0.5, 0.25) << bit;
  }
  EXPECT_LT(match_descriptors(ours, theirs, one_group_each(theirs.size())).size(), ours.size() / 20);
}

TEST(Descriptor, AnyPixelMayBeDescribed) {
  Pyramid tiny;
  tiny.build(cv::Mat(3, 3, CV_8U, cv::Scalar(9)));
  const std::vector<Vec2f> pixels{{0, 0}, {-1e9F, 1e9F}, {NAN, 1}};
  for (const Descriptor& descriptor : describe(tiny, 2, pixels))
    EXPECT_EQ(descriptor, describe(tiny, 0, pixels)[0]);
}

TEST(Descriptor, InstructionSetsAgree) {
  const Pyramid pyramid = CollageView{}.of(collage(1));
  const std::vector<Vec2f> pixels = central_corners(pyramid);
  const std::vector<Descriptor> expected = describe(pyramid, 0, pixels);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const auto matches =
        match_descriptors(describe(pyramid, 0, pixels), expected, one_group_each(pixels.size()));
    EXPECT_EQ(matches.size(), pixels.size());
    for (const Match& match : matches) EXPECT_TRUE(match.query == match.reference && match.distance <= 2);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(MatchDescriptors, OnlyAnotherGroupIsARival) {
  const std::vector queries{with_first_bits(0)};
  const std::vector references{with_first_bits(21), with_first_bits(20), with_first_bits(60),
                               with_first_bits(22)};
  const auto matches = match_descriptors(queries, references, std::vector{7, 7, 8, 7});
  ASSERT_EQ(matches.size(), 1);
  EXPECT_EQ(matches[0].reference, 1);
  EXPECT_EQ(matches[0].distance, 20);
  EXPECT_TRUE(match_descriptors(queries, references, std::vector{8, 7, 8, 7}).empty());
  EXPECT_TRUE(match_descriptors(queries, references, std::vector{7, 7, 8, 8}).empty());
}

TEST(MatchDescriptors, RefusesWhatIsFarOrAbsent) {
  const std::vector queries{with_first_bits(0)};
  EXPECT_TRUE(
      match_descriptors(queries, std::vector{Descriptor{~0ULL, 0x7ff, 0, 0}}, std::vector{0}).empty());
  EXPECT_TRUE(match_descriptors(queries, {}, {}).empty());
}

}  // namespace
}  // namespace anyrig
