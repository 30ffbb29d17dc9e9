#pragma once

#include <span>

#include "dense/depth_map.hpp"

namespace anyrig {

struct OtherDepth {
  const DepthMap* depth = nullptr;
  SE3 other_from_own;
};

// Keeps the cells that depth from other times confirms and does not see through, and averages them with it.
// Wrong matches, moving things and pixels that fly between two surfaces all fail this.
DepthMap cross_check(const DepthMap& depth, std::span<const OtherDepth> others);

}  // namespace anyrig
