#pragma once

#include <optional>
#include <span>

#include "geometry/types.hpp"

namespace anyrig {

// The second_from_first of two views, whose translation is known only in direction.
struct EpipolarMotion {
  Mat3 rotation;
  Vec3 direction;

  // How far two unit bearings must move, in squared radians, to meet in front of both cameras or at infinity.
  double squared_error(const Vec3& first, const Vec3& second) const {
    const Vec3 turned = rotation * first;
    if (signed_ranges(turned, second).minCoeff() <= 0) return (turned - second).squaredNorm() / 2;
    const double volume = direction.dot(turned.cross(second));
    return volume * volume / squared_volume_gradient(turned, second);
  }

  // The ranges at which the rays meet, times the squared sine of their parallax.
  Vec2 signed_ranges(const Vec3& turned, const Vec3& second) const {
    const double cosine = turned.dot(second);
    return {cosine * direction.dot(second) - direction.dot(turned),
            direction.dot(second) - cosine * direction.dot(turned)};
  }

  // Sampson's normaliser on the sphere. The constant keeps it positive at the epipole.
  double squared_volume_gradient(const Vec3& turned, const Vec3& second) const {
    return 2 + 1e-12 - Vec2(direction.dot(turned), direction.dot(second)).squaredNorm();
  }
};

// Unit bearings of the same points, in two views.
struct BearingPairs {
  std::span<const Vec3> first;
  std::span<const Vec3> second;

  int size() const { return static_cast<int>(first.size()); }
};

// Of the four motions with this essential matrix, the one that puts the pairs in front of both cameras.
std::optional<EpipolarMotion> motion_of(const Mat3& essential, const BearingPairs& pairs);

// Gauss-Newton on the Sampson error of the inliers, which are chosen anew at each step.
EpipolarMotion refine(EpipolarMotion motion, const BearingPairs& pairs, double max_squared_error);

// The other motion that maps the plane nearest to the inliers the same way, up to the sign of its direction.
std::optional<EpipolarMotion> planar_twin(const EpipolarMotion& motion, const BearingPairs& pairs,
                                          double max_squared_error);

}  // namespace anyrig
