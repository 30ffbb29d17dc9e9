#pragma once

#include <cmath>
#include <optional>

#include "geometry/types.hpp"

namespace anyrig::lenses {

// m = (x, y) / (z + ξ |d|): the unit sphere, seen by a pinhole that stands ξ behind its centre.
class Unified {
 public:
  explicit Unified(double xi) : xi_(xi), min_cosine_(xi > 1 ? -1 / xi : -xi) {}

  std::optional<Vec2> project(const Vec3& d) const {
    const double length = d.norm();
    if (d.z() > min_cosine_ * length) return d.head<2>() / (d.z() + xi_ * length);
    return std::nullopt;
  }

  Mat23 jacobian(const Vec3& d) const {
    const double length = d.norm();
    const double inverse = 1 / (d.z() + xi_ * length);
    const Vec3 divisor_gradient = Vec3::UnitZ() + xi_ / length * d;
    return inverse * (Mat23::Identity() - inverse * d.head<2>() * divisor_gradient.transpose());
  }

  std::optional<Vec3> unproject(const Vec2& m) const {
    const double discriminant = 1 + (1 - xi_ * xi_) * m.squaredNorm();
    if (discriminant <= 0) return std::nullopt;
    const double depth = (xi_ + std::sqrt(discriminant)) / (1 + m.squaredNorm());
    return Vec3(depth * m.x(), depth * m.y(), depth - xi_);
  }

 private:
  double xi_;
  double min_cosine_;
};

}  // namespace anyrig::lenses
