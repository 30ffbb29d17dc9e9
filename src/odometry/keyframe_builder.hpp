#pragma once

#include <span>

#include "odometry/cameras.hpp"

namespace anyrig {

// On one keyframe, how many landmarks got their first distance by stereo, and how many have a depth.
struct DistanceCounts {
  int by_stereo = 0;
  int by_depth = 0;
};

struct KeyframeOptions {
  std::span<const Landmark> known;  // offered by the atlas
  bool match_cameras = true;        // not while their poses relative to each other are unknown
  bool describe = true;
};

// Tops up the tracks of the cameras that have advanced, and records them as the sightings of the window's
// newest keyframe. Landmarks that exist come before new ones.
DistanceCounts fill_keyframe(Cameras& cameras, Window& window, const KeyframeOptions& options);

}  // namespace anyrig
