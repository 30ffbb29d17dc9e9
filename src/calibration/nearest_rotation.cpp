#include "calibration/nearest_rotation.hpp"

namespace anyrig {

// In a file of its own, as the decomposition is slow to compile.
SO3 nearest_rotation(const Mat3& matrix) { return SO3::fitToSO3(matrix); }

}  // namespace anyrig
