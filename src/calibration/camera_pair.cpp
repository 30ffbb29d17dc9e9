#include "calibration/camera_pair.hpp"

#include <algorithm>

#include "vision/pyramid.hpp"

namespace anyrig {
namespace {

constexpr int kGridSide = 20;

// Cameras at one spot have no baseline, and any direction serves.
Vec3 baseline_of(const SE3& second_from_first) {
  const Vec3 centre = second_from_first.inverse().translation();
  return centre.isZero() ? Vec3::UnitX() : centre.normalized();
}

}  // namespace

int matching_level(const Lens& lens) {
  constexpr double kMaxPixels = 1.4e6;
  const double pixels = 1.0 * lens.width() * lens.height();
  return pixels > 4 * kMaxPixels ? 2 : pixels > kMaxPixels ? 1 : 0;
}

double CameraPair::pixel_rad() const {
  const auto angle = [](const Lens& lens) { return scale_of(matching_level(lens)) / lens.focal_px(); };
  return std::max(angle(first), angle(second));
}

double CameraPair::typical_inverse_range() const {
  const Vec3 second_axis = second_from_first.so3().inverse() * Vec3::UnitZ();
  return std::max(0.0, (Vec3::UnitZ() - second_axis).dot(baseline_of(second_from_first)));
}

bool CameraPair::shares(const Epipolar& epipolar, const Vec2& pixel) const {
  const auto bearing = first.unproject(pixel);
  if (!bearing || epipolar.is_near_epipole(*bearing)) return false;
  const auto there = second.project(epipolar.direction_of(*bearing, typical_inverse_range()));
  return there && second.contains(*there);
}

std::vector<Vec2> CameraPair::shared_grid() const {
  const Epipolar epipolar(second_from_first, Turn::Zero());
  std::vector<Vec2> pixels;
  for (int row = 0; row < kGridSide; ++row) {
    for (int column = 0; column < kGridSide; ++column) {
      const Vec2 pixel((column + 0.5) * first.width() / kGridSide, (row + 0.5) * first.height() / kGridSide);
      if (shares(epipolar, pixel)) pixels.push_back(pixel);
    }
  }
  return pixels;
}

double CameraPair::overlap() const {
  return static_cast<double>(shared_grid().size()) / (kGridSide * kGridSide);
}

Epipolar::Epipolar(const SE3& given_second_from_first, const Turn& turn)
    : rotation_((SO3::exp(turn.head<3>()) * given_second_from_first.so3()).matrix()),
      baseline_(baseline_of(given_second_from_first)),
      length_m_(given_second_from_first.translation().norm()) {
  tilts_.col(0) = baseline_.unitOrthogonal();
  tilts_.col(1) = baseline_.cross(tilts_.col(0));
  baseline_ = (baseline_ + tilts_ * turn.tail<2>()).normalized();
}

SE3 Epipolar::second_from_first() const {
  return {Eigen::Quaterniond(rotation_), -length_m_ * (rotation_ * baseline_)};
}

EpipolarOffset Epipolar::offset_of(const Vec3& first, const Vec3& second) const {
  const Vec3 perpendicular = baseline_.cross(first);
  const double sine = perpendicular.norm();
  const Vec3 normal = perpendicular / sine;
  const Vec3 seen = rotation_.transpose() * second;
  EpipolarOffset offset{.across = normal.dot(seen), .parallax = normal.cross(first).dot(seen)};
  offset.slope.head<3>() = (rotation_ * normal).cross(second);
  offset.slope.tail<2>() = offset.parallax / sine * (tilts_.transpose() * normal);
  return offset;
}

Eigen::Matrix<double, 5, 3> Epipolar::turn_by_first() const {
  Eigen::Matrix<double, 5, 3> turn;
  turn << -rotation_, -tilts_.transpose() * SO3::hat(baseline_);
  return turn;
}

}  // namespace anyrig
