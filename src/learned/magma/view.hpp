#pragma once

#include <vector>

#include "learned/picture.hpp"

namespace anyrig {

// What MAGMA is shown of one image: a square about the optical axis, and some points that were measured in
// it.
class MagmaView {
 public:
  // `square` cuts the picture out of `pixels`. `points` are in the camera's frame; those outside it are
  // dropped.
  MagmaView(const InputView& square, const cv::Mat& pixels, const std::vector<Vec3>& points);

  const cv::Mat& image() const { return image_; }
  const std::vector<Vec3>& points() const { return points_; }
  double field_of_view_rad() const { return 2 * std::atan(reach_); }
  // Whether there are enough points for a point map.
  bool is_usable() const { return points_.size() >= 20; }

  // In a map of `side` cells that covers the square.
  std::optional<cv::Point> cell_of(const Vec3& point, int side) const;

  // Depth along the axis, filled in between the points.
  cv::Mat1f depth(int side) const;
  // A network's depth for the square, 0 where unknown, in the unit of the points. All 0 if they never meet.
  cv::Mat1f depth_from(const cv::Mat1f& unscaled, int side) const;
  // In the camera's frame, and 0 where the depth is.
  cv::Mat3f point_map(const cv::Mat1f& depth) const;

 private:
  Vec2 slopes_of(int x, int y, int side) const;

  double reach_;  // the largest slope against the axis
  cv::Mat image_;
  std::vector<Vec3> points_;
};

inline Vec3 to_point(const cv::Vec3f& cell) { return {cell[0], cell[1], cell[2]}; }

// Leaves the unknown points 0.
cv::Mat3f operator*(const SE3& target_from_source, const cv::Mat3f& points);

}  // namespace anyrig
