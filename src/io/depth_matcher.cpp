#include "io/depth_matcher.hpp"

#include "geometry/error.hpp"

namespace anyrig {

// The reach is a little over half a period because both sensors' times jitter.
DepthMatcher::DepthMatcher(std::unique_ptr<FrameSource> depth_m, const StreamInfo& camera)
    : source_(std::move(depth_m)), reach_ns_(camera.period_ns / 5 * 3) {
  const StreamInfo& depth = source_->info();
  if (depth.width != camera.width || depth.height != camera.height) {
    throw Error("the depth images in " + depth.source.string() + " are " +
                size_text(depth.width, depth.height) + ", but camera 0's images are " +
                size_text(camera.width, camera.height) + "; give depth that is registered to that camera");
  }
  advance();
}

std::optional<SourceFrame> DepthMatcher::nearest(std::int64_t time_ns) {
  while (later_ && *later_->time_ns < time_ns) advance();
  const auto gap_ns = [&](const std::optional<SourceFrame>& frame) {
    return frame ? std::abs(*frame->time_ns - time_ns) : reach_ns_ + 1;
  };
  const std::optional<SourceFrame>& nearer = gap_ns(earlier_) <= gap_ns(later_) ? earlier_ : later_;
  return gap_ns(nearer) <= reach_ns_ ? nearer : std::nullopt;
}

void DepthMatcher::advance() {
  earlier_ = std::move(later_);
  later_ = source_->next();
  while (later_ && !later_->time_ns) later_ = source_->next();
}

}  // namespace anyrig
