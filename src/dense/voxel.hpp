#pragma once

#include <cstdint>

#include "geometry/types.hpp"

namespace anyrig {

// Names a cube of space. Each axis has 21 bits, so names repeat two million cubes apart.
using VoxelKey = std::uint64_t;

constexpr VoxelKey voxel_stride(int axis) { return VoxelKey{1} << (21 * axis); }

inline VoxelKey voxel_of(const Vec3f& position, float size) {
  VoxelKey key = 0;
  for (int axis = 0; axis < 3; ++axis)
    key += voxel_stride(axis) * static_cast<std::int64_t>(std::floor(position[axis] / size));
  return key;
}

}  // namespace anyrig
