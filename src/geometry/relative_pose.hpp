#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

struct RelativePose {
  SE3 second_from_first;  // its translation has length 1
  std::vector<bool> inliers;
  int inlier_count = 0;
};

// The distinct motions that explain pairs of unit bearings, best first: usually one, two for a plane.
// Seeded five-point RANSAC, then least squares on the inliers. Inliers lie in front of both cameras, or at
// infinity. The threshold bounds how far a pair's two bearings must move, as the root of their summed
// squares. Without parallax the rotation is still right, but the translation means nothing.
std::vector<RelativePose> estimate_relative_pose(std::span<const Vec3> first, std::span<const Vec3> second,
                                                 double threshold_rad);

}  // namespace anyrig
