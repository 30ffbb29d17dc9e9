#pragma once

#include <span>
#include <vector>

#include "calibration/camera_pair.hpp"

namespace anyrig {

struct PairMatch {
  Vec3 first, second;  // unit bearings
  Vec2 pixel;          // in the first image
  double sigma_rad;    // across the epipolar plane
};

// Up to `count` corners of one pyramid level, spread evenly over the part of the first image that the second
// camera sees.
std::vector<Vec2f> spread_corners(const CameraPair& pair, const Pyramid& first, int level, int count);

// How far along each epipolar curve to look. A wide search also covers the side where no point can be, so
// that repeated texture gives no matches at all.
enum class Reach : std::uint8_t { kInFront, kWide };

// Finds corners of the first image in the second, to a fraction of a pixel. The search runs along the
// epipolar curves after `turn`, which must be right to about two pixels.
std::vector<PairMatch> match_along_epipolar_curves(const CameraPair& pair, const Turn& turn,
                                                   const ImagePair& images, std::span<const Vec2f> corners,
                                                   Reach reach);

}  // namespace anyrig
