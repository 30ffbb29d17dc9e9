#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace anyrig {

struct RecordingOptions {
  std::vector<std::filesystem::path> inputs;  // one dataset folder, or one video or image folder per camera
  std::vector<std::filesystem::path> calibration;
  std::optional<std::filesystem::path> depth;  // camera 0's depth images
  std::optional<double> depth_units_per_m;
  std::optional<double> fps;
  bool ignore_calibration = false;  // even a dataset's own, for callers that have a better one
};

}  // namespace anyrig
