#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "geometry/anchored_point.hpp"
#include "geometry/lens.hpp"
#include "optimize/residual.hpp"
#include "vision/patch.hpp"

namespace anyrig {

using LandmarkId = std::uint32_t;

// How a landmark looks, and enough to predict its look from elsewhere.
struct Appearance {
  Patch patch;
  // How the landmark's direction changes over one pixel of the patch, were the surface to face the camera.
  Eigen::Matrix<float, 3, 2> direction_from_patch;
};

struct Landmark {
  LandmarkId id = 0;
  AnchoredPoint point;
  double inverse_distance_sigma = 0;
  Appearance appearance;
  std::array<std::uint8_t, 3> rgb{};
  bool borrowed = false;  // from the atlas, whose position for it stands

  // Whether its distance is known to within `share`.
  bool has_distance(double share) const { return inverse_distance_sigma < share * point.inverse_distance; }
};

Landmark operator*(const Similarity& target_from_source, Landmark landmark);

// A lens at a pose.
struct Eye {
  const Lens* lens = nullptr;
  Viewpoint viewpoint;

  std::optional<Vec2f> pixel_of(const AnchoredPoint& point) const;
  bool sees(const AnchoredPoint& point, double margin_px = 0) const;

  // A unit vector in the world.
  std::optional<Vec3> direction_of(const Vec2f& pixel) const;

  // Where and how the appearance's patch should show. The pixel may lie outside the image.
  std::optional<Placement> place(const AnchoredPoint& point, const Appearance& appearance) const;

  // Cuts the appearance of `point`, which is seen at `pixel`, from this eye's image.
  std::optional<Appearance> capture(const AnchoredPoint& point, const Pyramid& pyramid, int level,
                                    const Vec2f& pixel) const;
};

}  // namespace anyrig
