#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace anyrig {

struct StreamInfo {
  int width = 0;
  int height = 0;
  int frames = 0;              // 0 for a live camera
  std::int64_t period_ns = 0;  // the usual time between frames; 0 if there is only one
  std::filesystem::path source;
  int number = 0;             // the camera's, in the calibration
  bool is_rectified = false;  // by a calibration that also describes the raw images
};

inline std::string size_text(std::int64_t width, std::int64_t height) {
  return std::to_string(width) + "x" + std::to_string(height);
}

}  // namespace anyrig
