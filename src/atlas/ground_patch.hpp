#pragma once

#include <optional>
#include <span>

#include "geometry/types.hpp"

namespace anyrig {

// A plane beneath a camera.
struct GroundPatch {
  Vec3 up;            // unit
  double height = 0;  // of the camera

  // For a point given relative to the camera.
  double height_of(const Vec3& offset) const { return up.dot(offset) + height; }
};

// Looks among points, given relative to a camera, for a plane that many lie on and hardly any beneath, and
// that faces within `max_tilt_rad` of `up`. All tolerances are shares of the camera's height, so any unit
// will do.
std::optional<GroundPatch> fit_ground_patch(std::span<const Vec3> offsets, const Vec3& up,
                                            double max_tilt_rad);

}  // namespace anyrig
