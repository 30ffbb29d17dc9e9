#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace anyrig {

struct RecordingOptions {
  // One dataset folder or bag, or for each camera a video, an image folder, a device or an RTSP address.
  std::vector<std::filesystem::path> inputs;
  std::vector<std::filesystem::path> calibration;
  std::optional<std::filesystem::path> depth;  // camera 0's depth images
  std::optional<double> depth_units_per_m;
  std::optional<double> fps;
  bool ignore_calibration = false;              // even a dataset's own, for callers that have a better one
  std::optional<std::string> calibration_unit;  // of its lengths: m, cm, mm, or a number of metres
  std::vector<std::string> topics;  // a bag's cameras in order, and camera 0's depth; empty to find them
  std::vector<std::filesystem::path> masks;  // one for each camera, or "none"
  bool side_by_side = false;                 // each input's left and right halves are two cameras
};

}  // namespace anyrig
