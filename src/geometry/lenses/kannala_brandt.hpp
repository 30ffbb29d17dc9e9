#pragma once

#include <numbers>
#include <optional>

#include "geometry/lenses/pinhole.hpp"
#include "geometry/lenses/radial_curve.hpp"

namespace anyrig::lenses {

// |m| = θ + k1 θ³ + k2 θ⁵ + k3 θ⁷ + k4 θ⁹, where θ is the angle from the optical axis.
class KannalaBrandt {
 public:
  explicit KannalaBrandt(const RadialCurve::Terms& k)
      : curve_{k},
        max_angle_rad_(
            extent_of([&](double a) { return curve_.gain(a * a).slope(a * a) > 0; }, std::numbers::pi)),
        max_radius_(curve_(max_angle_rad_)) {}

  std::optional<Vec2> project(const Vec3& d) const {
    const double r = d.head<2>().norm();
    if (is_on_axis(r, d.z())) return Pinhole::project(d);
    const double angle = angle_from_axis(r, d.z());
    if (angle <= max_angle_rad_) return d.head<2>() * (curve_(angle) / r);
    return std::nullopt;
  }

  Mat23 jacobian(const Vec3& d) const {
    const double r = d.head<2>().norm();
    if (is_on_axis(r, d.z())) return Pinhole::jacobian(d);
    const double angle = angle_from_axis(r, d.z());
    const RadialCurve::Gain gain = curve_.gain(angle * angle);
    const Vec2 outward = d.head<2>() / r;
    const double around = angle * gain.value / r;
    const double along = gain.slope(angle * angle) / d.squaredNorm();
    Mat23 result = outward * Vec3((along * d.z() - around) * outward.x(),
                                  (along * d.z() - around) * outward.y(), -along * r)
                                 .transpose();
    result.diagonal().array() += around;
    return result;
  }

  std::optional<Vec3> unproject(const Vec2& m) const {
    const double radius = m.norm();
    if (is_on_axis(radius, 1)) return Pinhole::unproject(m);
    if (radius > max_radius_) return std::nullopt;
    const double angle = curve_.invert(radius, max_angle_rad_, 1e-7);
    const Vec2 sideways = m * (std::sin(angle) / radius);
    return Vec3(sideways.x(), sideways.y(), std::cos(angle));
  }

 private:
  static bool is_on_axis(double r, double z) { return r <= 1e-9 * std::abs(z); }

  // atan2(r, z) for r > 0, through the cheaper atan.
  static double angle_from_axis(double r, double z) {
    return std::atan(r / z) + (std::signbit(z) ? std::numbers::pi : 0);
  }

  RadialCurve curve_;
  double max_angle_rad_;
  double max_radius_;
};

}  // namespace anyrig::lenses
