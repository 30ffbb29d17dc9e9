#include "odometry/depth.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "geometry/error.hpp"

namespace anyrig {

DepthLookup::DepthLookup(cv::Mat depth_m, const Lens& lens, const SE3& depth_from_colour)
    : depth_m_(std::move(depth_m)), lens_(lens), depth_from_colour_(depth_from_colour) {
  if (!depth_m_.empty() &&
      (depth_m_.type() != CV_32FC1 || depth_m_.cols != lens.width() || depth_m_.rows != lens.height())) {
    throw Error("a depth image is not 32-bit float metres of " + std::to_string(lens.width()) + "x" +
                std::to_string(lens.height()) + " pixels: register it to its camera's image");
  }
}

float DepthLookup::inverse_range_per_m(const Vec2f& pixel) const {
  const auto bearing = depth_m_.empty() ? std::nullopt : lens_.unproject(pixel.cast<double>());
  if (!bearing) return 0;
  // The first pass takes the point for distant; the second knows enough to allow for the translation.
  const Vec3 turned = depth_from_colour_.so3() * *bearing;
  const Vec3& shift = depth_from_colour_.translation();
  double inverse_range = 0;
  for (int pass = 0; pass < 2; ++pass) {
    const auto there = lens_.project(turned + inverse_range * shift);
    const float depth_m = there ? smooth_depth_m(*there) : 0;
    inverse_range = turned.z() / (depth_m - shift.z());
    if (!(depth_m > 0 && inverse_range > 0)) return 0;
  }
  return static_cast<float>(inverse_range);
}

float DepthLookup::smooth_depth_m(const Vec2& pixel) const {
  constexpr int kRadius = 2;
  constexpr float kMaxSpread = 0.06F;
  if (!lens_.contains(pixel, kRadius)) return 0;
  const int x = static_cast<int>(std::lround(pixel.x()));
  const int y = static_cast<int>(std::lround(pixel.y()));
  float nearest = std::numeric_limits<float>::infinity();
  float farthest = 0;
  float sum = 0;
  for (const int dy : {-kRadius, 0, kRadius}) {
    for (const int dx : {-kRadius, 0, kRadius}) {
      const float depth_m = depth_m_.at<float>(y + dy, x + dx);
      nearest = std::min(nearest, depth_m);
      farthest = std::max(farthest, depth_m);
      sum += depth_m;
    }
  }
  return std::isfinite(sum) && farthest < (1 + kMaxSpread) * nearest ? sum / 9 : 0;
}

DepthLookup depth_of(const Image& image, const Lens& lens, const View& view, const Frame& frame) {
  if (!image.depth_m) return {cv::Mat(), lens, SE3()};
  const SE3 motion = frame.motion_until(image.depth_time_ns).inverse() * frame.motion_until(image.time_ns);
  const SE3 motion_m = Similarity{SE3(), 1 / frame.units_per_m} * motion;
  return {image.depth_m(), lens, view.rig_from_cam.inverse() * motion_m * view.rig_from_cam};
}

}  // namespace anyrig
