#pragma once

#include <optional>

#include "jobs/watcher.hpp"
#include "pipeline/self_calibration.hpp"

namespace anyrig {

class Recording;

// Throws Error unless --baseline is absent or has a use.
void check_baseline(const Recording& recording, std::optional<double> baseline_m);

// self_calibrate(), showing its progress. Empty if it is interrupted.
std::optional<SelfCalibration> find_calibration(const RecordingOptions& input, SelfCalibrationOptions options,
                                                Watcher& watcher);

}  // namespace anyrig
