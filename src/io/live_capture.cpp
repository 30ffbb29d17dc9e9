#include "io/live_capture.hpp"

#include <algorithm>

namespace anyrig {

std::optional<Image> LiveCapture::next() {
  while (waiting_.empty() && !ended_) take_all();
  if (waiting_.empty()) return std::nullopt;
  Image image = std::move(waiting_.front());
  waiting_.pop_front();
  latest_ns_ = image.time_ns;

  const TimeNs period_ns = cameras_[0]->info().period_ns;
  if (image.camera != 0 || period_ns == 0) return image;
  const TimeNs gap_ns =
      image.time_ns - std::exchange(latest_of_first_ns_, image.time_ns).value_or(image.time_ns);
  dropped_ += std::max<TimeNs>((gap_ns + period_ns / 2) / period_ns - 1, 0);
  return image;
}

std::vector<std::string> LiveCapture::warnings() const {
  std::vector<std::string> lines;
  if (dropped_ > 0) lines.push_back("dropped about " + std::to_string(dropped_) + " live frames to keep up");
  if (ended_) lines.push_back("the camera " + cameras_[*ended_]->info().source.string() + " stopped sending");
  return lines;
}

bool LiveCapture::take(std::size_t camera, SourceFrame& frame) {
  std::optional<SourceFrame> newest = cameras_[camera]->next();
  if (newest) frame = std::move(*newest);
  if (!newest) ended_ = camera;
  return newest.has_value();
}

void LiveCapture::take_all() {
  std::vector<SourceFrame> frames(cameras_.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (!take(i, frames[i])) return;
  }
  // One camera may have been asked just before its frame came, and another just after.
  const TimeNs newest_ns = *std::ranges::max_element(frames, {}, &SourceFrame::time_ns)->time_ns;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const bool is_stale = newest_ns - *frames[i].time_ns > cameras_[i]->info().period_ns / 5 * 3;
    if (is_stale && !take(i, frames[i])) return;
  }
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (*frames[i].time_ns >= latest_ns_)
      waiting_.push_back({static_cast<int>(i), *frames[i].time_ns, frames[i].decode});
  }
  std::ranges::stable_sort(waiting_, {}, &Image::time_ns);
}

}  // namespace anyrig
