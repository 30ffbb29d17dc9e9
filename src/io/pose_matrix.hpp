#pragma once

#include <span>
#include <string>

#include "geometry/types.hpp"

namespace anyrig {

// The pose in a 3x4 or 4x4 matrix, given row by row. Forgives rounding; for anything else that is not a rigid
// motion, throws an Error that starts with `place`.
SE3 pose_from_matrix(std::span<const double> numbers, const std::string& place);

}  // namespace anyrig
