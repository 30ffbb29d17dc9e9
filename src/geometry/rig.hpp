#pragma once

#include <vector>

#include "geometry/lens.hpp"

namespace anyrig {

constexpr int kMaxCameras = 8;

struct Camera {
  Lens lens;
  SE3 rig_from_cam;
};

// Rigidly joined cameras. The rig's frame is camera 0's, and its unit is the metre.
using Rig = std::vector<Camera>;

}  // namespace anyrig
