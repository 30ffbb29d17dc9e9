#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>

#include "geometry/types.hpp"

namespace anyrig {

struct ColouredPoint {
  Vec3f position;
  std::array<std::uint8_t, 3> rgb{};
  Vec3f normal = Vec3f::Zero();  // a unit vector on a surface; landmarks have none
};

// Binary, little-endian, and with normals if the first point has one.
void write_ply(const std::filesystem::path& path, std::span<const ColouredPoint> points);

}  // namespace anyrig
