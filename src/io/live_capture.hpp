#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "io/frame_source.hpp"
#include "vision/image.hpp"

namespace anyrig {

// The images of live cameras, in order of time. It takes the newest of every camera at once, so that a caller
// who is too slow loses whole moments, and still gets stereo pairs.
class LiveCapture {
 public:
  explicit LiveCapture(std::vector<std::unique_ptr<FrameSource>> cameras) : cameras_(std::move(cameras)) {}

  // Empty once a camera has ended.
  std::optional<Image> next();

  std::vector<std::string> warnings() const;

 private:
  bool take(std::size_t camera, SourceFrame& frame);
  void take_all();

  std::vector<std::unique_ptr<FrameSource>> cameras_;
  std::deque<Image> waiting_;
  TimeNs latest_ns_ = 0;
  std::optional<TimeNs> latest_of_first_ns_;
  std::int64_t dropped_ = 0;  // of the first camera's frames
  std::optional<std::size_t> ended_;
};

}  // namespace anyrig
