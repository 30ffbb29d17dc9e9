#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/recording_options.hpp"
#include "pipeline/camera_report.hpp"

namespace anyrig {

struct SelfCalibrationOptions {
  std::optional<double> baseline_m;  // between cameras 0 and 1
  bool whole_recording = false;      // for when no run follows to refine the result
  // Hears what each pass over the recording is for, and how many frames it has read, from 0. Returning false
  // abandons the work.
  std::function<bool(const std::string& purpose, int frames)> proceed = [](const std::string&, int) {
    return true;
  };
};

struct SelfCalibration {
  CameraReport cameras;
  bool unit_is_spacing = false;  // nothing gave metres, so cameras 0 and 1 were put 1 apart
  std::vector<std::string> warnings;

  void take_spacing_as_unit();
};

// Finds lenses, mounts and clock offsets from the images alone, in a few passes over the start of the
// recording. Empty if abandoned. Throws Error if the cameras cannot be related to each other.
std::optional<SelfCalibration> self_calibrate(const RecordingOptions& recording,
                                              const SelfCalibrationOptions& options);

}  // namespace anyrig
