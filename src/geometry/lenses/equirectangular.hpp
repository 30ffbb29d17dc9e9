#pragma once

#include <cmath>
#include <numbers>
#include <optional>

#include "geometry/types.hpp"

namespace anyrig::lenses {

// m = (longitude, latitude), in radians from the optical axis, growing to the right and downwards.
struct Equirectangular {
  static std::optional<Vec2> project(const Vec3& d) {
    const double level = std::sqrt(d.x() * d.x() + d.z() * d.z());
    // A pole has every longitude.
    if (level > 1e-12 * std::abs(d.y())) return Vec2(std::atan2(d.x(), d.z()), std::atan(d.y() / level));
    return std::nullopt;
  }

  static Mat23 jacobian(const Vec3& d) {
    const double level_squared = d.x() * d.x() + d.z() * d.z();
    const double k = 1 / (std::sqrt(level_squared) * d.squaredNorm());
    return Mat23{{d.z() / level_squared, 0, -d.x() / level_squared},
                 {-k * d.x() * d.y(), k * level_squared, -k * d.z() * d.y()}};
  }

  static std::optional<Vec3> unproject(const Vec2& m) {
    if (std::abs(m.x()) > std::numbers::pi || std::abs(m.y()) >= std::numbers::pi / 2) return std::nullopt;
    const double level = std::cos(m.y());
    return Vec3(level * std::sin(m.x()), std::sin(m.y()), level * std::cos(m.x()));
  }
};

}  // namespace anyrig::lenses
