#pragma once

#include <functional>
#include <span>

#include "dense/voxel_cloud.hpp"

namespace anyrig {

// Warps the submaps of one world onto each other, and fuses them. Only one is unpacked at a time. `progress`
// hears the share that is done.
VoxelCloud fuse_surface(std::span<const PlacedSubmap> submaps, const std::function<void(double)>& progress);

}  // namespace anyrig
