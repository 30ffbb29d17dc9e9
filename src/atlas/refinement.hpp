#pragma once

#include <span>

#include "atlas/map.hpp"

namespace anyrig {

// Bundle-adjusts the newest run's keyframes and all that they see. `same_landmarks` are fused, (kept,
// dropped).
Solution refine(const Map& map, std::span<const std::pair<LandmarkId, LandmarkId>> same_landmarks);

}  // namespace anyrig
