#pragma once

#include "odometry/cameras.hpp"

namespace anyrig {

// Finds the first distances from the motion of one camera between a keyframe and `frame`, once it shows
// enough parallax. On success the frame, the landmarks and the keyframes in between are placed accordingly,
// in a unit that gives the scene the typical inverse distance.
bool bootstrap(const Cameras& cameras, Window& window, Frame& frame);

}  // namespace anyrig
