// Corners, and the pyramids that they are found in.

#include "vision/corners.hpp"

#include "vision/collage.hpp"
#include "vision/every_target.hpp"

namespace anyrig {
namespace {

using Pyramids = OnEveryTarget;
using Corners = OnEveryTarget;
INSTANTIATE_TEST_SUITE_P(, Pyramids, OnEveryTarget::targets(), OnEveryTarget::name);
INSTANTIATE_TEST_SUITE_P(, Corners, OnEveryTarget::targets(), OnEveryTarget::name);

const std::vector<cv::Size> kSizes{{1, 1}, {2, 7}, {9, 9}, {31, 3}, {64, 64}, {65, 41}, {333, 187}};

cv::Mat noise(cv::Size size, int type) {
  cv::Mat image(size, type);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

cv::Mat pixels_of(const Plane& plane, int border = 0) {
  return cv::Mat(plane.height + 2 * border, plane.width + 2 * border, CV_8U,
                 const_cast<std::uint8_t*>(plane.row(-border) - border), plane.stride);
}

Pyramid pyramid_of(const cv::Mat& image) {
  Pyramid pyramid;
  pyramid.build(image);
  return pyramid;
}

TEST_P(Pyramids, EqualOpenCvsAndRepeatTheirEdges) {
  constexpr int kBorder = Pyramid::kBorder;
  Pyramid pyramid;
  for (const cv::Size size : kSizes) {
    cv::Mat expected = noise(size, CV_8U);
    pyramid.build(cv::Mat(size, CV_8U, cv::Scalar(255)));
    pyramid.build(expected);
    ASSERT_GE(pyramid.top_level(), 2);
    for (int level = 0; level <= pyramid.top_level(); ++level) {
      cv::Mat framed;
      cv::copyMakeBorder(expected, framed, kBorder, kBorder, kBorder, kBorder, cv::BORDER_REPLICATE);
      EXPECT_EQ(cv::norm(pixels_of(pyramid[level], kBorder), framed, cv::NORM_INF), 0) << size << level;
      cv::pyrDown(expected.clone(), expected, {}, cv::BORDER_REPLICATE);
    }
  }
}

TEST_P(Pyramids, TakeColourAndPartsOfLargerImages) {
  for (const cv::Size size : kSizes) {
    const cv::Mat colour = noise(size + cv::Size(5, 5), CV_8UC3)(cv::Rect({5, 5}, size));
    cv::Mat grey;
    cv::cvtColor(colour, grey, cv::COLOR_BGR2GRAY);
    EXPECT_LE(cv::norm(pixels_of(pyramid_of(colour)[0]), grey, cv::NORM_INF), 1) << size;
  }
}

TEST_P(Corners, AreTheMaximaOfTheShiTomasiScoreStrongestFirst) {
  const cv::Mat image = collage(1)(cv::Rect(0, 0, 203, 101)).clone();
  cv::Mat gx;
  cv::Mat gy;
  cv::Sobel(image, gx, CV_64F, 1, 0, 1, 0.5);
  cv::Sobel(image, gy, CV_64F, 0, 1, 1, 0.5);
  const auto window_mean = [](const cv::Mat& products) {
    const std::vector weights{0.125, 0.25, 0.25, 0.25, 0.125};
    cv::Mat mean;
    cv::sepFilter2D(products, mean, -1, weights, weights);
    return mean;
  };
  const cv::Mat xx = window_mean(gx.mul(gx));
  const cv::Mat yy = window_mean(gy.mul(gy));
  cv::Mat root;
  cv::magnitude(xx - yy, 2 * window_mean(gx.mul(gy)), root);
  const cv::Mat_<double> score = (xx + yy - root) / 2;
  cv::Mat around;
  cv::dilate(score, around, cv::Mat(cv::Matx<std::uint8_t, 3, 3>(1, 1, 1, 1, 0, 1, 1, 1, 1)));
  const cv::Mat peaks = cv::Mat((score > around) & (score > 1))(cv::Rect(4, 4, 195, 93));

  const std::vector<Corner> corners = detect_corners(pyramid_of(image), 0);
  EXPECT_NEAR(corners.size(), cv::countNonZero(peaks), 2);
  EXPECT_TRUE(std::ranges::is_sorted(corners, std::greater{}, &Corner::strength));
  for (const Corner& corner : corners) {
    EXPECT_NEAR(corner.strength, score(cvRound(corner.pixel.y()), cvRound(corner.pixel.x())), 0.01);
  }
}

TEST_P(Corners, FindASpotBetweenPixelsOnEveryLevel) {
  const Vec2f spot(61.3F, 40.6F);
  for (const int level : {0, 1, 2}) {
    cv::Mat_<std::uint8_t> image(90, 120);
    for (auto it = image.begin(); it != image.end(); ++it) {
      const float distance = (Vec2f(it.pos().x, it.pos().y) - spot).norm() / scale_of(level);
      *it = cvRound(250 * std::exp(-distance * distance / 3));
    }
    const std::vector<Corner> corners = detect_corners(pyramid_of(image), level);
    ASSERT_FALSE(corners.empty());
    EXPECT_LT((corners.front().pixel - spot).norm(), 0.2 * scale_of(level)) << level;
  }
}

TEST_P(Corners, AreNotInFaintNoiseOnEdgesOrAtTheBorder) {
  cv::Mat image = noise({100, 80}, CV_8U) / 128;
  image.colRange(50, 100) += 200;
  EXPECT_TRUE(detect_corners(pyramid_of(image), 0).empty());
  for (const cv::Size size : kSizes) {
    for (const Corner& corner : detect_corners(pyramid_of(noise(size, CV_8U)), 0)) {
      EXPECT_GE(corner.pixel.minCoeff(), 3.5);
      EXPECT_GE((Vec2f(size.width - 1, size.height - 1) - corner.pixel).minCoeff(), 3.5);
    }
  }
}

}  // namespace
}  // namespace anyrig
