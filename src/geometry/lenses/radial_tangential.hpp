#pragma once

#include <numbers>
#include <optional>
#include <span>

#include "geometry/lenses/radial_curve.hpp"
#include "geometry/types.hpp"

namespace anyrig::lenses {

// Brown-Conrady distortion of another model's image plane, with OpenCV's order of coefficients:
//   m -> m * gain(|m|²) + 2 (p·m) m + |m|² p,   p = (p2, p1).
template <typename Ideal>
class RadialTangential {
 public:
  // k1 k2 p1 p2 [k3 [k4 k5 k6]]
  RadialTangential(const Ideal& ideal, std::span<const double> coefficients) : ideal_(ideal) {
    const auto k = [&](std::size_t i) { return i < coefficients.size() ? coefficients[i] : 0.0; };
    curve_ = {{k(0), k(1), k(4)}, {k(5), k(6), k(7)}};
    p_ = {k(3), k(2)};

    // The Jacobian is symmetric, so the map is one-to-one on any disc where it is positive definite.
    // The tangential terms move its eigenvalues by at most 6 r |p|.
    const auto is_definite = [&](double angle_rad) {
      const double r = std::tan(angle_rad);
      const RadialCurve::Gain gain = curve_.gain(r * r);
      return std::min(gain.value, gain.slope(r * r)) > 6 * r * p_.norm();
    };
    max_r_ = std::tan(extent_of(is_definite, std::numbers::pi / 2));
  }

  std::optional<Vec2> project(const Vec3& direction) const {
    const std::optional<Vec2> m = ideal_.project(direction);
    if (!m || !is_inside(*m)) return std::nullopt;
    return distort(*m);
  }

  Mat23 jacobian(const Vec3& direction) const {
    return distort_jacobian(ideal_.project(direction).value_or(Vec2::Zero())) * ideal_.jacobian(direction);
  }

  // The radial part is inverted first, which puts Newton's method on the right side of any fold.
  std::optional<Vec3> unproject(const Vec2& distorted) const {
    constexpr int kMaxSteps = 30;
    const double radius = distorted.norm();
    Vec2 m = distorted;
    if (radius > 0) m *= curve_.invert(radius, max_r_, 1e-2) / radius;
    for (int i = 0; i < kMaxSteps; ++i) {
      const Vec2 step = distort_jacobian(m).inverse() * (distorted - distort(m));
      m += step;
      // Convergence is quadratic: the error left is about the square of the last step.
      if (step.squaredNorm() < 1e-14) return is_inside(m) ? ideal_.unproject(m) : std::nullopt;
      if (!is_inside(m)) m *= max_r_ / m.norm();
    }
    return std::nullopt;
  }

 private:
  bool is_inside(const Vec2& m) const { return m.squaredNorm() <= max_r_ * max_r_; }

  Vec2 distort(const Vec2& m) const {
    const double r_squared = m.squaredNorm();
    return (curve_.gain(r_squared).value + 2 * p_.dot(m)) * m + r_squared * p_;
  }

  Mat2 distort_jacobian(const Vec2& m) const {
    const RadialCurve::Gain gain = curve_.gain(m.squaredNorm());
    return (gain.value + 2 * p_.dot(m)) * Mat2::Identity() +
           2 * ((gain.derivative * m + p_) * m.transpose() + m * p_.transpose());
  }

  Ideal ideal_;
  RadialCurve curve_;
  Vec2 p_;
  double max_r_;
};

}  // namespace anyrig::lenses
