#pragma once

#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// A bundle's sigmas take tracking errors for independent. Its calibrations are about this much less sure.
constexpr double kCalibrationOverconfidence = 10;

// A focal length that is less sure than this share would follow the noise, so it is left as it is.
constexpr double kMaxFocalSigma = 0.1;

// Leaves a lens's focal length and centre as they are now.
void hold_focal(Bundle::Camera& camera);

// A run's cameras, with priors that say which of their numbers refinement may change, and how far.
std::vector<Bundle::Camera> free_calibration(const Map& map, int run);

// The share by which errors that do not average out, such as a rolling shutter's, may shift the focal length
// of one of a run's cameras. Infinite for a camera that never turns.
double focal_bias(const Map& map, int run, int camera);

// Whether a run's metre is the distance between its cameras 0 and 1, which are free to move.
bool is_scaled_by_spacing(const Map& map, int run);

}  // namespace anyrig
