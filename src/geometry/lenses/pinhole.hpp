#pragma once

#include <optional>

#include "geometry/types.hpp"

namespace anyrig::lenses {

// m = (x, y) / z.
struct Pinhole {
  static std::optional<Vec2> project(const Vec3& d) {
    if (d.z() > 0) return d.head<2>() / d.z();
    return std::nullopt;
  }

  static Mat23 jacobian(const Vec3& d) {
    const double inverse = 1 / d.z();
    return Mat23{{inverse, 0, -d.x() * inverse * inverse}, {0, inverse, -d.y() * inverse * inverse}};
  }

  static std::optional<Vec3> unproject(const Vec2& m) { return Vec3(m.x(), m.y(), 1).normalized(); }
};

}  // namespace anyrig::lenses
