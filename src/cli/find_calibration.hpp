#pragma once

#include <optional>

#include "pipeline/self_calibration.hpp"

namespace anyrig {

class Recording;

// Throws Error unless --baseline is absent or has a use.
void check_baseline(const Recording& recording, std::optional<double> baseline_m);

// self_calibrate(), showing its progress. Empty after Ctrl-C.
std::optional<SelfCalibration> find_calibration(const RecordingOptions& input,
                                                SelfCalibrationOptions options);

// What was found, in a line for each camera.
void print_cameras(const CameraReport& cameras);

}  // namespace anyrig
