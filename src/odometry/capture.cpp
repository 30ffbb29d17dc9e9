#include "odometry/capture.hpp"

#include <algorithm>
#include <string>

#include "geometry/error.hpp"

namespace anyrig {

std::optional<Capture> CaptureAssembler::add(Image image) {
  const std::string name = "camera " + std::to_string(image.camera);
  if (image.camera < 0 || image.camera >= std::ssize(periods_ns_)) {
    throw Error("an image is from " + name + ", but the rig has " + std::to_string(periods_ns_.size()) +
                " cameras");
  }
  std::optional<TimeNs>& last_ns = last_times_ns_[image.camera];
  if (last_ns >= image.time_ns || newest_ns_ > image.time_ns) {
    throw Error("the image from " + name + " at " + std::to_string(image.time_ns) +
                " ns is out of order: add the images of all cameras in order of time, each once");
  }
  if (last_ns) {
    // A dropped frame must not pass for a slower camera, nor one early frame for a faster one.
    const TimeNs gap_ns = image.time_ns - *last_ns;
    std::optional<TimeNs>& period_ns = periods_ns_[image.camera];
    period_ns =
        period_ns ? *period_ns + (std::min(gap_ns, *period_ns + *period_ns / 4) - *period_ns) / 4 : gap_ns;
  }
  newest_ns_ = last_ns = image.time_ns;

  std::optional<Capture> closed = belongs(image) ? std::nullopt : flush();
  open_.push_back(std::move(image));
  return open_.size() == periods_ns_.size() ? flush() : closed;
}

std::optional<Capture> CaptureAssembler::flush() {
  if (open_.empty()) return std::nullopt;
  std::ranges::sort(open_, {}, &Image::camera);
  return std::exchange(open_, {});
}

bool CaptureAssembler::belongs(const Image& image) const {
  constexpr double kMaxSpanShare = 0.85;  // of any camera's period
  if (open_.empty()) return true;
  if (std::ranges::find(open_, image.camera, &Image::camera) != open_.end()) return false;
  const TimeNs span_ns = image.time_ns - open_.front().time_ns;
  return std::ranges::all_of(periods_ns_, [&](const auto& period_ns) {
    return !period_ns || to_seconds(span_ns) < kMaxSpanShare * to_seconds(*period_ns);
  });
}

}  // namespace anyrig
