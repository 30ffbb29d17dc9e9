#include "io/ply.hpp"

#include <bit>
#include <string>

#include "io/file.hpp"

namespace anyrig {

void write_ply(const std::filesystem::path& path, std::span<const ColouredPoint> points) {
  static_assert(std::endian::native == std::endian::little);
  const bool has_normals = !points.empty() && !points.front().normal.isZero(0);
  std::string bytes = "ply\nformat binary_little_endian 1.0\nelement vertex " +
                      std::to_string(points.size()) +
                      "\nproperty float x\nproperty float y\nproperty float z\n";
  if (has_normals) bytes += "property float nx\nproperty float ny\nproperty float nz\n";
  bytes += "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n";
  bytes.reserve(bytes.size() + points.size_bytes());
  const auto append = [&](const auto& field) {
    bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
  };
  for (const ColouredPoint& point : points) {
    append(point.position);
    if (has_normals) append(point.normal);
    append(point.rgb);
  }
  write_file(path, bytes);
}

}  // namespace anyrig
