// Finding a point again: flow, patch alignment and patch search.

#include <limits>

#include <Eigen/Geometry>

#include "vision/collage.hpp"
#include "vision/corners.hpp"
#include "vision/every_target.hpp"
#include "vision/flow.hpp"

namespace anyrig {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// As soft as a lens would leave it.
cv::Mat picture(int seed) {
  cv::Mat image = collage(seed);
  cv::GaussianBlur(image, image, {}, 0.8);
  return image;
}

Mat2f warp_of(const CollageView& view) {
  const cv::Matx23f warp = view.warp();
  return Mat2f{{warp(0, 0), warp(0, 1)}, {warp(1, 0), warp(1, 1)}};
}

std::vector<Vec2f> row_through(const Vec2f& pixel, float spacing_px) {
  std::vector<Vec2f> candidates;
  for (int i = -20; i <= 20; ++i) candidates.emplace_back(pixel + Vec2f((i + 0.3) * spacing_px, 0));
  return candidates;
}

class Tracking : public OnEveryTarget {
 protected:
  Tracking() {
    for (const Corner& corner : detect_corners(first, 0)) {
      if (pixels.size() < 100 && (corner.pixel - Vec2f(240, 180)).norm() < 80) pixels.push_back(corner.pixel);
    }
  }

  // The error that this share of the corners stay within. One that is not found is infinitely wrong.
  float error_px(double share, const CollageView& view,
                 const std::function<std::optional<Vec2f>(const Vec2f&)>& find) const {
    std::vector<float> errors;
    for (const Vec2f& pixel : pixels) {
      const auto found = find(pixel);
      errors.push_back(found ? (*found - view(pixel)).norm() : kInfinity);
    }
    std::ranges::sort(errors);
    return errors.at(static_cast<std::size_t>(share * std::ssize(errors)));
  }

  Patch patch_at(const Vec2f& pixel) const { return cut_patch(first, 0, pixel); }

  const Pyramid first = CollageView{}.of(picture(1));
  std::vector<Vec2f> pixels;
};
INSTANTIATE_TEST_SUITE_P(, Tracking, OnEveryTarget::targets(), OnEveryTarget::name);

TEST_P(Tracking, FlowCrossesManyPixelsUnderAnyWarpAndLight) {
  for (const CollageView& view : {CollageView{1}, CollageView{40, 1.2}, CollageView{-5, 0.85, 0.4}}) {
    const Pyramid second = view.of(picture(1));
    const auto find = [&](const Vec2f& pixel) {
      return follow(first, pixel, second, {view(pixel) + Vec2f(9, -6), warp_of(view)}, 3, 0);
    };
    EXPECT_LT(error_px(0.9, view, find), 0.2) << view.roll_deg;
  }
}

// Smooth waves, drawn without resampling, so that what they show at `placement` is known exactly.
Pyramid waves(const Placement& placement, float gain) {
  const Mat2f waves_from_image = placement.warp.inverse();
  cv::Mat_<std::uint8_t> image(120, 120);
  for (auto it = image.begin(); it != image.end(); ++it) {
    const Vec2f at = waves_from_image * (Vec2f(it.pos().x, it.pos().y) - placement.pixel);
    const float height = std::sin(at.dot(Vec2f(0.5, 0.2))) + std::cos(at.dot(Vec2f(-0.15, 0.55))) +
                         std::sin(at.dot(Vec2f(0.3, -0.35)));
    *it = cvRound(gain * (128 + 40 * height));
  }
  Pyramid pyramid;
  pyramid.build(image);
  return pyramid;
}

TEST_P(Tracking, AlignmentIsExactToAFewHundredthsOfAPixelUnderAnyWarpAndLight) {
  const Vec2f origin(60.7F, 59.4F);
  const Patch patch = cut_patch(waves({origin}, 1), 0, origin);
  cv::RNG random(1);
  const auto within = [&](float limit) { return random.uniform(-limit, limit); };
  for (int trial = 0; trial < 60; ++trial) {
    // Patches that are nearly upright or upside down are sampled in a way of their own.
    const float roll_rad = trial % 3 == 0 ? within(3) : 3.14F * (trial % 2) + within(0.15F);
    const Mat2f turn = Eigen::Rotation2Df(roll_rad).matrix();
    const Mat2f stretch{{1 + within(0.3F), within(0.3F)}, {0, 1}};
    const float zoom = 1.7F + within(0.8F);
    const Placement truth{origin + Vec2f{within(1), within(1)}, zoom * turn * stretch};
    const auto found =
        align_patch(patch, waves(truth, 0.7F + within(0.3F)), {truth.pixel + Vec2f(1, -0.7), truth.warp});
    ASSERT_TRUE(found) << trial;
    EXPECT_LT((found->placement.pixel - truth.pixel).norm(), 0.05 * zoom) << trial;
    EXPECT_GT(found->correlation, 0.99) << trial;
  }
}

TEST_P(Tracking, AlignmentCorrectsMostOfAWrongWarp) {
  const CollageView view{5, 1.08};
  const Pyramid second = view.of(picture(1));
  const Mat2f guess{{1, 0.05F}, {0, 0.97F}};
  float remaining = 0;
  for (const Vec2f& pixel : pixels) {
    const auto found = align_patch(patch_at(pixel), second, {view(pixel), guess});
    ASSERT_TRUE(found);
    EXPECT_LT((found->placement.pixel - view(pixel)).norm(), 0.3);
    remaining += (found->placement.warp - warp_of(view)).norm() / std::ssize(pixels);
  }
  EXPECT_LT(remaining, 0.5 * (guess - warp_of(view)).norm());
}

TEST_P(Tracking, APatchFromACoarseLevelLandsWhereItWasCut) {
  for (const Vec2f& pixel : pixels) {
    const auto found =
        align_patch(cut_patch(first, 2, pixel), first, {pixel + Vec2f(2, 2), 4 * Mat2f::Identity()});
    ASSERT_TRUE(found);
    EXPECT_LT((found->placement.pixel - pixel).norm(), 0.15);
  }
}

TEST_P(Tracking, AlignmentIsUnsureAlongAnEdge) {
  cv::Mat image(360, 480, CV_8U, cv::Scalar(40));
  image.colRange(240, 480) = 200;
  image(cv::Rect(0, 180, 480, 180)) += 10;
  const Pyramid edge = CollageView{}.of(image);
  const Vec2f pixel(239.5F, 179.5F);
  const auto found = align_patch(cut_patch(edge, 0, pixel), edge, {pixel});
  ASSERT_TRUE(found);
  EXPECT_GT(found->covariance(1, 1), 20 * found->covariance(0, 0));
}

TEST_P(Tracking, SearchFindsThePatchOnALine) {
  for (const CollageView& view : {CollageView{}, CollageView{30, 1.3, 0.5}}) {
    const Pyramid second = view.of(picture(1));
    const float spacing_px = search_spacing_px(warp_of(view), second);
    const auto find = [&](const Vec2f& pixel) {
      return search_patch(patch_at(pixel), warp_of(view), second, row_through(view(pixel), spacing_px));
    };
    EXPECT_LT(error_px(0.9, view, find), 0.5 * spacing_px);
  }
}

TEST_P(Tracking, SearchRefusesARepeatingPattern) {
  const Pyramid fence = CollageView{}.of(cv::repeat(picture(1).colRange(0, 24), 1, 20));
  const Vec2f pixel(240, 180);
  const Patch patch = cut_patch(fence, 0, pixel);
  const std::vector<Vec2f> candidates = row_through(pixel, 2);
  EXPECT_FALSE(search_patch(patch, Mat2f::Identity(), fence, candidates));
  EXPECT_TRUE(search_patch(patch, Mat2f::Identity(), fence, std::span(candidates).subspan(15, 10)));
  EXPECT_FALSE(search_patch(patch, Mat2f::Identity(), fence, {}));
}

TEST_P(Tracking, NothingMatchesABlank) {
  const Pyramid blank = CollageView{}.of(cv::Mat(360, 480, CV_8U, cv::Scalar(90)));
  const Vec2f& pixel = pixels.front();
  for (const auto& [from, to] : {std::pair(&first, &blank), {&blank, &first}, {&blank, &blank}}) {
    const Patch patch = cut_patch(*from, 0, pixel);
    EXPECT_FALSE(follow(*from, pixel, *to, {pixel}, 3, 0));
    EXPECT_FALSE(search_patch(patch, Mat2f::Identity(), *to, row_through(pixel, 2)));
    const auto aligned = align_patch(patch, *to, {pixel});
    EXPECT_TRUE(!aligned || aligned->correlation < 0.1);
  }
}

TEST_P(Tracking, WildGuessesFindNothing) {
  const Vec2f& pixel = pixels.front();
  std::vector<Placement> guesses{{pixel, Mat2f::Zero()}};
  for (const float wild : {kNan, kInfinity, -kInfinity, 1e20F, -1e4F}) {
    guesses.push_back({{wild, pixel.y()}});
    guesses.push_back({{pixel.x(), wild}});
    guesses.push_back({pixel, wild * Mat2f::Identity()});
  }
  for (const Placement& guess : guesses) {
    EXPECT_FALSE(follow(first, pixel, first, guess, 9, 0)) << guess.pixel << guess.warp;
    EXPECT_FALSE(align_patch(patch_at(pixel), first, guess)) << guess.pixel << guess.warp;
    EXPECT_FALSE(search_patch(patch_at(pixel), guess.warp, first, std::array{guess.pixel}));
  }
}

// Under a memory checker, this also shows that nothing is read outside the pyramid.
TEST_P(Tracking, WorksUpToTheBorderOfASmallImage) {
  Pyramid small;
  small.build(picture(1)(cv::Rect(200, 150, 21, 17)));
  for (int y = -4; y < 21; ++y) {
    for (int x = -4; x < 25; ++x) {
      const Vec2f guess(x + 0.2, y + 0.2);
      const Vec2f pixel = guess.cwiseMax(0).cwiseMin(Vec2f(20, 16));
      const Patch patch = cut_patch(small, 0, pixel);
      const auto followed = follow(small, pixel, small, {guess}, 3, 0);
      const auto aligned = align_patch(patch, small, {guess});
      search_patch(patch, Mat2f::Identity(), small, std::array{guess});
      if (guess != pixel) continue;
      EXPECT_LT((followed.value_or(pixel) - pixel).norm(), 0.05);
      EXPECT_EQ(aligned.has_value(), x >= 5 && x < 15 && y >= 5 && y < 11) << x << ' ' << y;
    }
  }
}

}  // namespace
}  // namespace anyrig
