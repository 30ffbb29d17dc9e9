#pragma once

#include <vector>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

struct Corner {
  Vec2f pixel;         // in level 0
  float strength = 0;  // the mean squared gradient along the weakest direction, in (grey levels per pixel)^2
};

// The local maxima of the Shi-Tomasi score in one level, strongest first. None touches the mask.
std::vector<Corner> detect_corners(const Pyramid& pyramid, int level);

}  // namespace anyrig
