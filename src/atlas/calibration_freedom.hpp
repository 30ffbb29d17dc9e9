#pragma once

#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// The newest run's cameras, with priors that say which of their numbers refinement may change, and how far.
std::vector<Bundle::Camera> free_calibration(const Map& map);

}  // namespace anyrig
