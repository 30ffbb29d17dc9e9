#pragma once

#include <span>
#include <vector>

#include "optimize/residual.hpp"

namespace anyrig {

// A point whose distance may be uncertain. One of unknown distance still holds the pose to its epipolar line.
struct PoseConstraint {
  int view = 0;
  Ray ray;
  AnchoredPoint point;
  double inverse_distance_sigma = 0;
  bool votes = true;  // otherwise it only gets its error
};

struct PoseFit {
  SE3 world_from_rig;
  Mat6 information = Mat6::Zero();  // of a twist in the rig's own frame
  std::vector<float> errors;        // of each constraint, in standard deviations

  int count_within(double error) const;
};

// Robust Gauss-Newton on one pose. The loss narrows from `initial_error`, the error in standard deviations
// that good constraints may have at `guess`.
PoseFit fit_pose(std::span<const PoseConstraint> constraints, std::span<const SE3> rig_from_views,
                 const SE3& guess, double initial_error);

// The information of a pose that is known to fit.
Mat6 pose_information(std::span<const PoseConstraint> constraints, std::span<const SE3> rig_from_views,
                      const SE3& world_from_rig);

struct DistanceFit {
  double inverse_distance = 0;
  double sigma = 0;
  double error = 0;  // in standard deviations
};

// What one more ray says about a point's distance, and how well it agrees.
DistanceFit fit_distance(const Ray& ray, const Viewpoint& viewpoint, AnchoredPoint point, double sigma);

}  // namespace anyrig
