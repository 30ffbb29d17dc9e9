#pragma once

#include <cstdint>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// A picture of overlapping triangles, different for each seed.
inline cv::Mat collage(std::uint64_t seed) {
  cv::RNG random(seed);
  cv::Mat image(360, 480, CV_8U, cv::Scalar(128));
  for (int shape = 0; shape < 1500; ++shape) {
    const auto point_in = [&](int width, int height) {
      return cv::Point{random.uniform(0, width), random.uniform(0, height)};
    };
    const cv::Point origin = point_in(image.cols + 50, image.rows + 50);
    const std::vector corners{origin - point_in(50, 50), origin - point_in(50, 50),
                              origin - point_in(50, 50)};
    cv::fillConvexPoly(image, corners, random.uniform(20, 236));
  }
  return image;
}

// How a second look at a picture differs from the first. It turns and zooms about the centre.
struct CollageView {
  double roll_deg = 0;
  double zoom = 1;
  double gain = 1;

  cv::Matx23d warp() const { return cv::getRotationMatrix2D_({240, 180}, roll_deg, zoom); }

  Vec2f operator()(const Vec2f& pixel) const {
    const cv::Vec2d moved = warp() * cv::Vec3d(pixel.x(), pixel.y(), 1);
    return Vec2(moved[0], moved[1]).cast<float>();
  }

  Pyramid of(const cv::Mat& picture) const {
    cv::Mat image;
    cv::warpAffine(picture, image, warp(), picture.size());
    image.convertTo(image, CV_8U, gain, 60 * (1 - gain));
    Pyramid pyramid;
    pyramid.build(image);
    return pyramid;
  }
};

}  // namespace anyrig
