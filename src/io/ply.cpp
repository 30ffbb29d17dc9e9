#include "io/ply.hpp"

#include <bit>
#include <string>

#include "io/file.hpp"

namespace anyrig {

void write_ply(const std::filesystem::path& path, std::span<const ColouredPoint> points) {
  static_assert(std::endian::native == std::endian::little);
  std::string bytes = "ply\nformat binary_little_endian 1.0\nelement vertex " +
                      std::to_string(points.size()) +
                      "\nproperty float x\nproperty float y\nproperty float z\n"
                      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n";
  for (const ColouredPoint& point : points) {
    bytes.append(reinterpret_cast<const char*>(point.position.data()), 3 * sizeof(float));
    bytes.append(reinterpret_cast<const char*>(point.rgb.data()), point.rgb.size());
  }
  write_file(path, bytes);
}

}  // namespace anyrig
