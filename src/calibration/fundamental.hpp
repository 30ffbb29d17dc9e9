#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// A point in two images, measured from their centre in half diagonals.
struct PointPair {
  Vec2 first, second;
};

// The division model of distortion: an image point's homogeneous coordinates, were the lens straight.
// Barrel distortion has a negative `bend`.
inline Vec3 straightened(const Vec2& point, double bend) {
  return {point.x(), point.y(), 1 + bend * point.squaredNorm()};
}

struct FundamentalFit {
  Mat3 matrix;      // second' F first = 0, for straightened points
  double cost = 0;  // the mean squared error in thresholds, each capped at 1
  // Whether it is the only one: a plane or a pure rotation fits many.
  bool is_unique = false;
};

// Seeded eight-point RANSAC, then weighted least squares on the inliers. Empty if there are few of those.
std::optional<FundamentalFit> fit_fundamental(std::span<const PointPair> pairs, double bend,
                                              double threshold);

}  // namespace anyrig
