#pragma once

#include "geometry/lenses/extended_unified.hpp"

namespace anyrig::lenses {

// The unit sphere, moved by ξ along the axis, then seen through the extended unified model with β = 1.
class DoubleSphere {
 public:
  DoubleSphere(double xi, double alpha) : xi_(xi), second_(alpha, 1) {}

  std::optional<Vec2> project(const Vec3& d) const { return second_.project(moved(d)); }

  Mat23 jacobian(const Vec3& d) const {
    const Mat23 outer = second_.jacobian(moved(d));
    return outer + outer.col(2) * (xi_ / d.norm() * d.transpose());
  }

  std::optional<Vec3> unproject(const Vec2& m) const {
    const std::optional<Vec3> ray = second_.unproject(m);
    if (!ray) return std::nullopt;
    const double range = xi_ * ray->z() + std::sqrt(1 - xi_ * xi_ * ray->head<2>().squaredNorm());
    if (range > 1e-9) return range * *ray - xi_ * Vec3::UnitZ();
    return std::nullopt;
  }

 private:
  Vec3 moved(const Vec3& d) const { return {d.x(), d.y(), d.z() + xi_ * d.norm()}; }

  double xi_;
  ExtendedUnified second_;
};

}  // namespace anyrig::lenses
