#include "learned/magma/view.hpp"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

cv::Vec3f to_cell(const Vec3& point) { return cv::Vec3d(point.x(), point.y(), point.z()); }

}  // namespace

MagmaView::MagmaView(const InputView& square, const cv::Mat& pixels, const std::vector<Vec3>& points)
    : reach_(square.pinhole().width / (2 * square.pinhole().fx)), image_(square.render(pixels)) {
  std::ranges::copy_if(points, std::back_inserter(points_),
                       [&](const Vec3& point) { return cell_of(point, 1).has_value(); });
}

std::optional<cv::Point> MagmaView::cell_of(const Vec3& point, int side) const {
  const Vec2 shares = (point.head<2>() / (point.z() * reach_) + Vec2::Ones()) / 2;
  if (!(point.z() > 0 && (shares.array() >= 0).all() && (shares.array() < 1).all())) return std::nullopt;
  return cv::Point(static_cast<int>(shares.x() * side), static_cast<int>(shares.y() * side));
}

Vec2 MagmaView::slopes_of(int x, int y, int side) const {
  return reach_ * (Vec2(2 * x + 1, 2 * y + 1) / side - Vec2::Ones());
}

// Inverse depth is linear on a plane. The weights fall steeply, so that edges stay fairly sharp.
cv::Mat1f MagmaView::depth(int side) const {
  cv::Mat1f depth(side, side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      double total = 0, inverse = 0;
      for (const Vec3& point : points_) {
        const double squared = (point.head<2>() / point.z() - slopes_of(x, y, side)).squaredNorm() + 1e-4;
        const double weight = 1 / (squared * squared * squared);
        total += weight;
        inverse += weight / point.z();
      }
      depth(y, x) = static_cast<float>(total / inverse);
    }
  }
  return depth;
}

cv::Mat1f MagmaView::depth_from(const cv::Mat1f& unscaled, int side) const {
  cv::Mat1f depth;
  cv::resize(unscaled, depth, {side, side}, 0, 0, cv::INTER_NEAREST_EXACT);
  depth.setTo(0, ~((depth > 0) & (depth < 1e20)));
  std::vector<double> ratios;
  for (const Vec3& point : points_) {
    const float there = depth(*cell_of(point, side));
    if (there > 0) ratios.push_back(point.z() / there);
  }
  return depth * (ratios.empty() ? 0 : median(ratios));
}

cv::Mat3f MagmaView::point_map(const cv::Mat1f& depth) const {
  cv::Mat3f map(depth.size());
  for (int y = 0; y < depth.rows; ++y) {
    for (int x = 0; x < depth.cols; ++x)
      map(y, x) = to_cell(depth(y, x) * slopes_of(x, y, depth.cols).homogeneous());
  }
  return map;
}

cv::Mat3f operator*(const SE3& target_from_source, const cv::Mat3f& points) {
  cv::Mat3f moved = points.clone();
  for (cv::Vec3f& cell : moved)
    if (cell != cv::Vec3f()) cell = to_cell(target_from_source * to_point(cell));
  return moved;
}

}  // namespace anyrig
