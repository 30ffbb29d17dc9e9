#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "geometry/types.hpp"

namespace anyrig::lenses {

// m = (x, y) / (α ρ + (1 - α) z),   ρ² = β (x² + y²) + z².
class ExtendedUnified {
 public:
  ExtendedUnified(double alpha, double beta)
      : alpha_(alpha), beta_(beta), min_cosine_(-std::min(alpha, 1 - alpha) / std::max(alpha, 1 - alpha)) {}

  std::optional<Vec2> project(const Vec3& d) const {
    const double rho = rho_of(d);
    if (d.z() > min_cosine_ * rho) return d.head<2>() / (alpha_ * rho + (1 - alpha_) * d.z());
    return std::nullopt;
  }

  Mat23 jacobian(const Vec3& d) const {
    const double rho = rho_of(d);
    const double inverse = 1 / (alpha_ * rho + (1 - alpha_) * d.z());
    const Vec3 divisor_gradient =
        (1 - alpha_) * Vec3::UnitZ() + alpha_ / rho * Vec3(beta_ * d.x(), beta_ * d.y(), d.z());
    return inverse * (Mat23::Identity() - inverse * d.head<2>() * divisor_gradient.transpose());
  }

  std::optional<Vec3> unproject(const Vec2& m) const {
    const double spread = beta_ * m.squaredNorm();
    const double discriminant = 1 - (2 * alpha_ - 1) * spread;
    if (discriminant <= 0) return std::nullopt;
    const double z = (1 - alpha_ * alpha_ * spread) / (alpha_ * std::sqrt(discriminant) + 1 - alpha_);
    return Vec3(m.x(), m.y(), z).normalized();
  }

 private:
  double rho_of(const Vec3& d) const { return std::sqrt(beta_ * d.head<2>().squaredNorm() + d.z() * d.z()); }

  double alpha_;
  double beta_;
  double min_cosine_;
};

}  // namespace anyrig::lenses
