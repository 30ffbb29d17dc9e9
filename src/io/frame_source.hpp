#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <opencv2/core/mat.hpp>

#include "io/stream_info.hpp"

namespace anyrig {

struct SourceFrame {
  std::string name;                     // for messages
  std::optional<std::int64_t> time_ns;  // empty for a frame that is lost altogether
  std::function<cv::Mat()> decode;      // runs on any thread; empty pixels if they cannot be read
  bool is_suspect = false;              // a cheap check suggests that decode() will fail
};

// One camera's frames, from a video, image files, a bag or the camera itself.
class FrameSource {
 public:
  virtual ~FrameSource() = default;
  virtual const StreamInfo& info() const = 0;
  // As in Image: where the frames show nothing.
  virtual cv::Mat mask() const { return {}; }
  // Empty at the end.
  virtual std::optional<SourceFrame> next() = 0;
};

}  // namespace anyrig
