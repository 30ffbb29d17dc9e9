#pragma once

#include <span>
#include <vector>

#include "geometry/similarity.hpp"
#include "learned/geometry_network.hpp"
#include "odometry/sketch.hpp"

namespace anyrig {

// A network's input, and what it made of it.
struct PosedPicture {
  Intrinsics pinhole;  // the true one, as far as it is known
  cv::Mat3b bgr;
  SE3 window_from_cam;
  cv::Mat1f depth;  // of the same size, along the optical axis; 0 where unknown

  // One over the distance along a unit bearing, or 0.
  float inverse_range(const Vec3& bearing) const;
};

// Whether there is an output for each of `count` views, with finite numbers and a lens that could exist.
bool is_sane(std::span<const GeometryNetwork::Output> outputs, std::size_t count);

// Gives the pictures their outputs' poses and depth. The network posed them under intrinsics of its own; with
// `correct`, CAL²M's pose correction carries the poses over to the pictures' pinholes.
void adopt_outputs(std::span<PosedPicture> pictures, std::span<const GeometryNetwork::Output> outputs,
                   bool correct = true);

// Do two pictures show the same, when the depth carries one over into the other? Without a common view they
// contradict each other, and without texture in it there is too little evidence.
Support compare_pictures(const PosedPicture& first, const PosedPicture& second);

// The same cameras in two frames of reference.
struct PoseMatch {
  SE3 target_from_cam;
  SE3 window_from_cam;
};

// The target_from_window of the given scale that fits at least one match best.
Similarity fit_window(std::span<const PoseMatch> matches, double scale);

}  // namespace anyrig
