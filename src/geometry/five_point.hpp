#pragma once

#include <array>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// Every essential matrix E, at most ten, for which
//   second[i]ᵀ E first[i] = 0,   E = [t]× R,   |t| = 1,
// where (R, t) is second_from_first. The sign of E is arbitrary.
std::vector<Mat3> solve_five_point(const std::array<Vec3, 5>& first, const std::array<Vec3, 5>& second);

}  // namespace anyrig
