#pragma once

#include "atlas/map.hpp"

namespace anyrig {

// Gives the map's open runs a solution's calibrations, poses and points. Throws Error if it is for other
// runs.
void adopt(const Solution& solution, Map& map);

// Applies what refinement did to the cameras' mounts and clocks.
void recalibrate(Frame& frame, const Solution::Run& solved);

}  // namespace anyrig
