#pragma once

#include "calibration/camera_pair.hpp"

namespace anyrig {

// The part of a measured turn to believe, given its covariance. It is exactly zero unless the measurement
// clearly differs from zero. Otherwise the well-measured axes tell how hard the camera was turned, and the
// weak ones are believed as far as a turn of that size stands out from their uncertainty.
Turn significant_part(const Turn& measured, const TurnMatrix& covariance);

}  // namespace anyrig
