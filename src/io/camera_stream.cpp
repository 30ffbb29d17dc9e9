#include "io/camera_stream.hpp"

#include <algorithm>
#include <bit>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

constexpr int kFramesAhead = 4;
constexpr int kPixelsAhead = 8'000'000;
constexpr int kAskedOfEight = 6;

}  // namespace

CameraStream::CameraStream(int camera, std::unique_ptr<FrameSource> source, std::optional<DepthMatcher> depth,
                           Decoder& decoder, std::shared_ptr<Warnings> warnings)
    : camera_(camera),
      source_(std::move(source)),
      depth_(std::move(depth)),
      decoder_(&decoder),
      warnings_(std::move(warnings)) {
  fill();
  if (ready_.empty())
    throw Error(source_->info().source.string() +
                " has no frame that can be decoded; check that it is whole");
}

std::optional<TimeNs> CameraStream::next_time_ns() const {
  return ready_.empty() ? std::nullopt : ready_.front().pixels.time_ns;
}

Image CameraStream::take() {
  const Ready frames = std::move(ready_.front());
  ready_.pop_front();
  fill();

  Image image{camera_, *frames.pixels.time_ns, hand_out(frames.pixels, pixel_demand_)};
  if (frames.depth) {
    image.depth_m = hand_out(*frames.depth, depth_demand_);
    image.depth_time_ns = *frames.depth->time_ns;
  }
  ++taken_;
  return image;
}

void CameraStream::fill() {
  const int capacity =
      std::clamp(kPixelsAhead / (source_->info().width * source_->info().height), 1, kFramesAhead);
  while (std::ssize(ready_) < capacity) {
    std::optional<SourceFrame> frame = source_->next();
    if (!frame) return;
    if (frame->time_ns <= latest_ns_) {  // an empty time is less than any other
      warnings_->skip_frame(frame->name,
                            frame->time_ns ? Warnings::Reason::kOutOfOrder : Warnings::Reason::kUnreadable);
      continue;
    }
    latest_ns_ = frame->time_ns;
    Ready& ready =
        ready_.emplace_back(Ready{std::move(*frame), depth_ ? depth_->nearest(*latest_ns_) : std::nullopt});
    submit(ready.pixels, pixel_demand_);
    if (ready.depth) submit(*ready.depth, depth_demand_);
  }
}

void CameraStream::submit(SourceFrame& frame, const Demand& demand) {
  const bool ahead = frame.is_suspect || std::popcount(demand->load()) >= kAskedOfEight;
  frame.decode = decoder_->submit(std::move(frame.decode), ahead);
}

// A failure counts when the frame is asked for or was suspect, never because it happened to be decoded ahead,
// so that the warning does not depend on the threads.
Decoder::Pixels CameraStream::hand_out(const SourceFrame& frame, const Demand& demand) const {
  const auto fetch = [frame, warnings = warnings_] {
    cv::Mat pixels = frame.decode();
    if (pixels.empty()) warnings->skip_frame(frame.name, Warnings::Reason::kUnreadable);
    return pixels;
  };
  if (frame.is_suspect) fetch();

  const auto bit = static_cast<std::uint8_t>(1U << (taken_ % 8));
  *demand &= static_cast<std::uint8_t>(~bit);
  return [fetch, demand, bit] {
    *demand |= bit;
    return fetch();
  };
}

}  // namespace anyrig
