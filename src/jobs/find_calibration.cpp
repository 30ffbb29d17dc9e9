#include "jobs/find_calibration.hpp"

#include <cmath>

#include "geometry/error.hpp"
#include "io/recording.hpp"

namespace anyrig {

void check_baseline(const Recording& recording, std::optional<double> baseline_m) {
  if (!baseline_m) return;
  if (std::isnan(*baseline_m) || *baseline_m < 1e-3 || *baseline_m > 10)
    throw Error("--baseline is in metres, from 0.001 to 10");
  if (recording.rig())
    throw Error("--baseline is for uncalibrated cameras, and these have a calibration; drop it");
  if (recording.streams().size() < 2)
    throw Error("--baseline is the distance between two cameras; give one input for each, or drop it");
}

std::optional<SelfCalibration> find_calibration(const RecordingOptions& input, SelfCalibrationOptions options,
                                                Watcher& watcher) {
  options.proceed = [&](const std::string& purpose, int frames) {
    watcher.progress(purpose + ", frame", frames, 0);  // a pass does not know where it will stop
    return !watcher.interrupted();
  };
  std::optional<SelfCalibration> found = self_calibrate(input, options);
  if (!found) watcher.warning("Interrupted before a calibration was found, so there are no results");
  return found;
}

}  // namespace anyrig
