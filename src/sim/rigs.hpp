#pragma once

#include <array>
#include <string_view>

#include "geometry/rig.hpp"

namespace anyrig::sim {

constexpr std::array<std::string_view, 5> kRigNames{"mono", "stereo", "kitti-360", "ring", "handheld"};

// mono, stereo  KITTI's 1241 x 376 cameras, 0.54 m apart
// kitti-360     forward stereo, 0.6 m apart, and a fisheye to each side, 0.8 m behind
// ring          five outward cameras on a circle of 0.5 m radius, with no overlap
// handheld      640 x 480 stereo with distortion, 0.1 m apart
// Throws Error for any other name. A size of 0.5 halves each image's width and height.
Rig named_rig(std::string_view name, double size = 1);

// The same fields of view with more or fewer pixels.
Rig resized(Rig rig, double size);

}  // namespace anyrig::sim
