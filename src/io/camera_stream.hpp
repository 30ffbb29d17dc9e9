#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "io/decoder.hpp"
#include "io/depth_matcher.hpp"
#include "io/warnings.hpp"
#include "vision/image.hpp"

namespace anyrig {

// One camera's images, in order of time. Keeps a few frames ready, and decodes them ahead if the recent ones
// were nearly all asked for.
class CameraStream {
 public:
  CameraStream(int camera, std::unique_ptr<FrameSource> source, std::optional<DepthMatcher> depth,
               Decoder& decoder, std::shared_ptr<Warnings> warnings);

  // Empty at the end.
  std::optional<TimeNs> next_time_ns() const;
  Image take();

 private:
  // One bit for each of the last eight frames taken: whether it was asked for.
  using Demand = std::shared_ptr<std::atomic<std::uint8_t>>;

  struct Ready {
    SourceFrame pixels;
    std::optional<SourceFrame> depth;
  };

  void fill();
  void submit(SourceFrame& frame, const Demand& demand);
  Decoder::Pixels hand_out(const SourceFrame& frame, const Demand& demand) const;

  int camera_;
  std::unique_ptr<FrameSource> source_;
  std::optional<DepthMatcher> depth_;
  Decoder* decoder_;
  std::shared_ptr<Warnings> warnings_;
  Demand pixel_demand_ = std::make_shared<Demand::element_type>();
  Demand depth_demand_ = std::make_shared<Demand::element_type>();
  std::deque<Ready> ready_;
  std::optional<TimeNs> latest_ns_;
  std::size_t taken_ = 0;
};

}  // namespace anyrig
