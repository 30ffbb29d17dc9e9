#pragma once

#include <optional>
#include <span>
#include <vector>

#include "map/records.hpp"

namespace anyrig {

// An observation on a new keyframe, taken to show an old landmark.
struct Correspondence {
  int view = 0;
  Observation observation;
  PointEstimate old_point;
  const Landmark* own = nullptr;  // what the keyframe's odometry makes of the same point
};

struct Resection {
  Similarity old_from_rig;
  Mat7 information;           // as in PoseGraph::Edge
  std::vector<bool> inliers;  // of the correspondences
  int inlier_count = 0;
  bool scale_measured = false;  // by enough points whose distance both sides know
};

// Places a keyframe among old landmarks, with no guess. The old points may be off by about `error_px`.
std::optional<Resection> resect(const Keyframe& keyframe, const Rig& rig,
                                std::span<const Correspondence> correspondences, double error_px);

// The observation with `error_px` of noise added.
Observation loosened(const Observation& observation, double error_px);

// One pixel of the images as they are tracked, in pixels of the lens.
double pixel_size(const Lens& lens);

}  // namespace anyrig
