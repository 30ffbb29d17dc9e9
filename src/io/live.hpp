#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "io/frame_source.hpp"

namespace anyrig {

// Whether the input is a V4L2 device or a network address, whose frames can be had only once.
bool is_live(const std::filesystem::path& input);

// The input as it may be shown or stored. Passwords and tokens can be anywhere in an address but its host.
std::string shown_name(const std::filesystem::path& input);

struct LiveCameraOptions {
  std::string address;
  std::string shown_name;
  bool is_device = false;
  int number = 0;  // as in StreamInfo
  int threads = 1;
  // What a device is asked for; 0 leaves it as it is.
  int width = 0;
  int height = 0;
  double fps = 0;
};

// The entry point of the module that links FFmpeg's devices. The caller owns the result, whose next() waits
// for a frame that it has not given yet, and gives the newest. Times are on this computer's clock. Throws
// Error.
extern "C" FrameSource* anyrig_open_live(const LiveCameraOptions& options);

}  // namespace anyrig
