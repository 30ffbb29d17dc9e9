#pragma once

#include <functional>
#include <span>
#include <vector>

#include "dense/sheet.hpp"

namespace anyrig {

// Where an anchor lies in one submap, and how far the submaps together would move it.
struct Pull {
  Vec3f position;
  Vec3f normal;
  float distance = 0;  // along the normal; surfaces say nothing about sliding
};

// CAL²M's anchors: confident points spread over each submap, found again in the others, and fused. Returns
// each submap's pulls. Anchors are handed on by place rather than by order, so they tie loops as they tie
// neighbours. `advance` is called twice for each submap.
std::vector<std::vector<Pull>> tie_anchors(std::span<const PlacedSubmap> submaps,
                                           const std::function<void()>& advance);

}  // namespace anyrig
