#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// A known point, seen by one of a rig's cameras.
struct PointSighting {
  Vec3 point;    // in the world
  Vec3 bearing;  // unit, in the camera
  int camera = 0;
};

struct AbsolutePose {
  SE3 world_from_rig;
  std::vector<bool> inliers;
  int inlier_count = 0;
};

// Seeded RANSAC: three points from one camera give each pose, and all cameras vote on it. The pose is not
// refined. It stops early when it can: 80 % outliers take about 900 trials. Empty without a fourth inlier.
std::optional<AbsolutePose> estimate_absolute_pose(std::span<const PointSighting> sightings,
                                                   std::span<const SE3> rig_from_cams, double threshold_rad,
                                                   int max_trials = 2000);

}  // namespace anyrig
