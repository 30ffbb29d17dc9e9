#pragma once

#include <span>

#include "calibration/view_pairs.hpp"
#include "geometry/lens.hpp"

namespace anyrig {

// A lens to start bundle adjustment from. Its distortion is the one under which the pairs fit fundamental
// matrices best, and its focal length the one that turns those into essential matrices (CAL²M's test bank).
// What the pairs do not show is taken from an ordinary camera.
Lens guess_lens(int width, int height, std::span<const ViewPair> pairs);

}  // namespace anyrig
