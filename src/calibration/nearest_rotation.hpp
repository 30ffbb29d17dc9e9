#pragma once

#include "geometry/types.hpp"

namespace anyrig {

// For a sum of products a b', this is the rotation that best takes each b to its a.
SO3 nearest_rotation(const Mat3& matrix);

}  // namespace anyrig
