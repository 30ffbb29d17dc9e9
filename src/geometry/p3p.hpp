#pragma once

#include <array>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// Every cam_from_world, at most four, for which
//   cam_from_world * points[i] = range[i] * bearings[i],   range[i] > 0.
// The bearings have length 1.
std::vector<SE3> solve_p3p(const std::array<Vec3, 3>& points, const std::array<Vec3, 3>& bearings);

}  // namespace anyrig
