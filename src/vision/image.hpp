#pragma once

#include <functional>

#include <opencv2/core/mat.hpp>

#include "geometry/types.hpp"

namespace anyrig {

// One camera's picture at one time. The pixels are fetched only if they are needed, at most once, on any
// thread.
struct Image {
  int camera = 0;
  TimeNs time_ns = 0;
  // 8-bit grey or BGR; empty if it cannot be read.
  std::function<cv::Mat()> pixels;
  // Optional: 32-bit float metres along the optical axis for each pixel, 0 where unknown; empty if it cannot
  // be read.
  std::function<cv::Mat()> depth_m;
  // When the depth was taken, which need not be time_ns.
  TimeNs depth_time_ns = 0;
  // Optional: 8 bits for each pixel, 0 where no feature may be taken or tracked.
  cv::Mat mask;
};

}  // namespace anyrig
