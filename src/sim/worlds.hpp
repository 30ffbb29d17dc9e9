#pragma once

#include <vector>

#include "sim/mesh.hpp"

namespace anyrig::sim {

constexpr double kRoadBelowCameraM = 1.65;
constexpr double kFloorBelowCameraM = 1.4;

// A route is the camera's positions, closely spaced. Nothing is built on it.
Mesh build_streets(const std::vector<Point>& route, Random random);
Mesh build_room(const std::vector<Point>& route, Random random);

// Two corridors that look the same, along x = 0 and x = 20 m, and the passage between them.
Mesh build_corridors(Random random);
// The corners of a walk up the first corridor, back through the passage and up the second.
std::vector<Point> corridor_corners();

}  // namespace anyrig::sim
