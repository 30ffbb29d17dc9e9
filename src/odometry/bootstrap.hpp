#pragma once

#include <span>

#include "odometry/camera_tracker.hpp"

namespace anyrig {

// Finds the first distances from the motion of one camera between a keyframe and `frame`, once it shows enough
// parallax. On success the frame, the landmarks and the keyframes in between are placed accordingly, in a unit that
// gives the scene the typical inverse distance.
bool bootstrap(const Rig& rig, Window& window, std::span<const CameraTracker> cameras, Frame& frame,
               double typical_inverse_distance, double noise);

}  // namespace anyrig
