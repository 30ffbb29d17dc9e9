#include "io/colmap.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "io/file.hpp"

namespace anyrig {
namespace {

// COLMAP puts the first pixel's corner at (0, 0), and counts its ids from 1.
constexpr double kPixelShift = 0.5;
constexpr int kPinholeModel = 1;

template <typename Stored, typename... Values>
void put(std::string& bytes, Values... values) {
  static_assert(std::endian::native == std::endian::little);
  for (const Stored value : {static_cast<Stored>(values)...})
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

std::string encode_cameras(const ColmapModel& model) {
  std::string bytes;
  put<std::uint64_t>(bytes, model.cameras.size());
  for (std::size_t i = 0; i < model.cameras.size(); ++i) {
    const Intrinsics& lens = model.cameras[i].intrinsics();
    put<std::uint32_t>(bytes, i + 1, kPinholeModel);
    put<std::uint64_t>(bytes, lens.width, lens.height);
    put<double>(bytes, lens.fx, lens.fy, lens.cx + kPixelShift, lens.cy + kPixelShift);
  }
  return bytes;
}

std::string encode_images(const ColmapModel& model) {
  std::string bytes;
  put<std::uint64_t>(bytes, model.images.size());
  for (std::size_t i = 0; i < model.images.size(); ++i) {
    const ColmapModel::Image& image = model.images[i];
    const Eigen::Quaterniond& q = image.cam_from_world.unit_quaternion();
    const Vec3& t = image.cam_from_world.translation();
    put<std::uint32_t>(bytes, i + 1);
    put<double>(bytes, q.w(), q.x(), q.y(), q.z(), t.x(), t.y(), t.z());
    put<std::uint32_t>(bytes, image.camera + 1);
    bytes.append(image.name).push_back('\0');
    put<std::uint64_t>(bytes, image.features.size());
    for (const auto& [point, pixel] : image.features) {
      put<double>(bytes, pixel.x() + kPixelShift, pixel.y() + kPixelShift);
      put<std::uint64_t>(bytes, point + 1);
    }
  }
  return bytes;
}

std::string encode_points(const ColmapModel& model) {
  struct Track {
    int length = 0;
    double total_error_px = 0;
    std::string bytes;
  };
  std::vector<Track> tracks(model.points.size());
  for (std::size_t i = 0; i < model.images.size(); ++i) {
    const ColmapModel::Image& image = model.images[i];
    for (std::size_t k = 0; k < image.features.size(); ++k) {
      Track& track = tracks[image.features[k].point];
      ++track.length;
      track.total_error_px += model.error_px(image, image.features[k]);
      put<std::uint32_t>(track.bytes, i + 1, k);
    }
  }
  std::string bytes;
  put<std::uint64_t>(bytes,
                     std::ranges::count_if(tracks, [](const Track& track) { return track.length > 0; }));
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    if (tracks[i].length == 0) continue;
    const auto& [position, rgb] = model.points[i];
    put<std::uint64_t>(bytes, i + 1);
    put<double>(bytes, position.x(), position.y(), position.z());
    put<std::uint8_t>(bytes, rgb[0], rgb[1], rgb[2]);
    put<double>(bytes, tracks[i].total_error_px / tracks[i].length);
    put<std::uint64_t>(bytes, tracks[i].length);
    bytes += tracks[i].bytes;
  }
  return bytes;
}

}  // namespace

double ColmapModel::error_px(const Image& image, const Feature& feature) const {
  const auto pixel = cameras[image.camera].project(image.cam_from_world * points[feature.point].position);
  return pixel ? (*pixel - feature.pixel).norm() : std::numeric_limits<double>::infinity();
}

void write_colmap(const std::filesystem::path& folder, const ColmapModel& model) {
  write_file(folder / "cameras.bin", encode_cameras(model));
  write_file(folder / "images.bin", encode_images(model));
  write_file(folder / "points3D.bin", encode_points(model));
}

}  // namespace anyrig
