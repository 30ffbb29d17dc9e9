#pragma once

#include <filesystem>
#include <span>

#include "geometry/rig.hpp"

namespace anyrig {

// Whether read_calibration(), rather than a Recording, should be given this path.
bool is_calibration(const std::filesystem::path& path);

// Reads a Kalibr camchain, one EuRoC sensor.yaml per camera, KITTI's calibration file or its folder, or the
// name of a TUM RGB-D sensor, such as freiburg1. The images' size serves formats that state none. Throws
// Error.
Rig read_calibration(std::span<const std::filesystem::path> paths, int image_width = 0, int image_height = 0);

}  // namespace anyrig
