#pragma once

#include <memory>

#include "io/frame_source.hpp"

namespace anyrig {

// Finds the depth frame that goes with each of a camera's images.
class DepthMatcher {
 public:
  // Throws Error unless the frames are of the camera's size.
  DepthMatcher(std::unique_ptr<FrameSource> depth_m, const StreamInfo& camera);

  // Empty if no depth was taken within about half a frame of this time. Times must rise from call to call.
  std::optional<SourceFrame> nearest(std::int64_t time_ns);

 private:
  void advance();

  std::unique_ptr<FrameSource> source_;
  std::int64_t reach_ns_;
  std::optional<SourceFrame> earlier_, later_;
};

}  // namespace anyrig
