#pragma once

#include <optional>
#include <vector>

#include "geometry/rig.hpp"
#include "vision/image.hpp"

namespace anyrig {

// At most one image per camera, all taken within a frame period, in order of camera.
using Capture = std::vector<Image>;

// Groups images by time, never by count, so cameras may drop frames and run at different rates.
class CaptureAssembler {
 public:
  explicit CaptureAssembler(int cameras) : last_times_ns_(cameras), periods_ns_(cameras) {}

  // Returns the capture that this image completes or rules out waiting for. Throws Error for a camera that
  // the rig lacks and for an image out of order.
  std::optional<Capture> add(Image image);

  std::optional<Capture> flush();

 private:
  bool belongs(const Image& image) const;

  Capture open_;
  std::optional<TimeNs> newest_ns_;
  std::vector<std::optional<TimeNs>> last_times_ns_, periods_ns_;
};

}  // namespace anyrig
