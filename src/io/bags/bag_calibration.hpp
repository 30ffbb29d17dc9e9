#pragma once

#include "io/bags/image_topics.hpp"
#include "io/calibration.hpp"

namespace anyrig::bags {

// The lenses from CameraInfo, and the mountings from a stereo pair's projection matrices or else /tf_static.
// Empty if the bag does not say it all, with a warning if it says a part. Throws Error if it contradicts
// itself.
std::optional<Calibration> calibration_in(const Bag& bag, const std::vector<ImageTopic>& cameras,
                                          const std::optional<std::string>& unit, Warnings& warnings);

}  // namespace anyrig::bags
