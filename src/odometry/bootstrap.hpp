#pragma once

#include "odometry/cameras.hpp"

namespace anyrig {

enum class Bootstrap : std::uint8_t {
  kNotYet,
  kDone,
  kHopeless,  // the rig is plainly not just turning, but no motion explains the tracks
};

// Finds the first distances from the motion of one camera between a keyframe and `frame`, once it shows
// enough parallax. On success the frame, the landmarks and the keyframes in between are placed accordingly,
// in a unit that gives the scene the typical inverse distance.
Bootstrap bootstrap(const Cameras& cameras, Window& window, Frame& frame);

}  // namespace anyrig
