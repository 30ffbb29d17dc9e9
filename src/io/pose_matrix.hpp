#pragma once

#include <span>
#include <string>

#include "geometry/types.hpp"

namespace anyrig {

// The pose in a 3x4 or 4x4 matrix, given row by row. Forgives rounding; for anything else that is not a rigid
// motion, throws an Error that starts with `place`.
SE3 pose_from_matrix(std::span<const double> numbers, const std::string& place);

// The same for a 3x3 rotation matrix and a translation.
SE3 pose_from_parts(std::span<const double> rotation, std::span<const double> translation,
                    const std::string& place);

// The same for x y z qx qy qz qw.
SE3 pose_from_quaternion(std::span<const double> numbers, const std::string& place);

}  // namespace anyrig
