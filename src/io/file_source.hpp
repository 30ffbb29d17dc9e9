#pragma once

#include <memory>

#include "io/frame_source.hpp"
#include "io/layouts/layout.hpp"

namespace anyrig {

// A camera's image files, as 8-bit frames. Throws Error if none can be read.
std::unique_ptr<FrameSource> open_image_files(Footage footage);

// Depth image files, as frames of float metres.
class DepthFiles {
 public:
  // Throws Error unless they are depth images of the camera's size.
  DepthFiles(Footage footage, double units_per_m, const StreamInfo& camera);

  // Empty if no depth was taken within about half a frame of this time.
  std::optional<Frame> nearest(std::int64_t time_ns) const;

 private:
  std::vector<FrameFile> files_;
  double units_per_m_;
  std::int64_t reach_ns_;
  cv::Mat sample_;
};

}  // namespace anyrig
