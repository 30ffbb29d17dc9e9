#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "geometry/rig.hpp"
#include "pipeline/calibration_log.hpp"

namespace anyrig {

class Recording;

struct TrackedCalibration {
  Rig rig;  // the given one, with the corrections that are significant at the end
  CalibrationLog log;
  int frames = 0;  // camera 0's images that were read
  double wall_s = 0;
  std::vector<std::string> warnings;
};

// Tracks the calibration that a recording comes with, on every frame. `proceed` hears how many frames are
// done, and ends the work early by returning false. Throws Error for a rig that cannot be the recording's.
TrackedCalibration track_calibration(Recording& recording, const std::function<bool(int frames)>& proceed);

// Writes calibration.csv, rig.yaml and summary.json.
void write_calibration(const std::filesystem::path& folder, const TrackedCalibration& tracked);

}  // namespace anyrig
