#pragma once

#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

struct TimedPose {
  TimeNs time_ns = 0;
  SE3 world_from_rig;
};

// In order of time.
using Trajectory = std::vector<TimedPose>;

}  // namespace anyrig
