#include "dense/depth_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include <libdeflate.h>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

constexpr float kMinConfidence = 40;
constexpr float kStepsPerLog = 2048;
constexpr float kLowestLog = -16;

using Cell = std::array<std::uint8_t, 6>;  // one byte of each plane

Cell encode_cell(float range, std::uint8_t confidence, const cv::Vec3b& bgr) {
  const auto steps = cv::saturate_cast<std::uint16_t>((std::log(range) - kLowestLog) * kStepsPerLog);
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  return {confidence, byte(steps), byte(steps >> 8), bgr[1], byte(bgr[2] - bgr[1]), byte(bgr[0] - bgr[1])};
}

}  // namespace

DepthMap::DepthMap(const Grid& cells)
    : grid(cells),
      inverse_range(grid.height, grid.width, 0.0F),
      confidences(grid.height, grid.width, std::uint8_t{0}),
      bgr(grid.height, grid.width, cv::Vec3b()) {}

float DepthMap::inverse_range_at(const Vec2f& cell) const {
  const Eigen::Vector2i corner = cell.cast<int>();
  const Vec2f part = cell - corner.cast<float>();
  const float* const above = &inverse_range(corner.y(), corner.x());
  const float* const below = above + grid.width;
  const Eigen::Array4f values(above[0], above[1], below[0], below[1]);
  const Eigen::Array4f weights((1 - part.x()) * (1 - part.y()), part.x() * (1 - part.y()),
                               (1 - part.x()) * part.y(), part.x() * part.y());
  const float known = (values > 0).select(weights, 0).sum();
  return known > 0.5F ? (values * weights).sum() / known : 0;
}

void DepthMap::set(int x, int y, float inverse, float confidence) {
  if (!(inverse > 0 && confidence >= kMinConfidence)) return;
  inverse_range(y, x) = inverse;
  confidences(y, x) = cv::saturate_cast<std::uint8_t>(confidence);
}

std::string pack(const DepthMap& depth, double scale) {
  const int count = depth.grid.width * depth.grid.height;
  Cell cell{};
  std::vector<std::uint8_t> planes(cell.size() * count);
  for (int i = 0; i < count; ++i) {
    cell[0] = depth.confidences(i);  // an unknown cell repeats the other values, which costs nothing
    if (cell[0] > 0)
      cell = encode_cell(static_cast<float>(scale) / depth.inverse_range(i), cell[0], depth.bgr(i));
    for (std::size_t plane = 0; plane < cell.size(); ++plane) planes[plane * count + i] = cell[plane];
  }
  std::adjacent_difference(planes.begin(), planes.end(), planes.begin());

  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(3), libdeflate_free_compressor);
  std::string bytes(libdeflate_deflate_compress_bound(compressor.get(), planes.size()), '\0');
  return bytes.substr(0, libdeflate_deflate_compress(compressor.get(), planes.data(), planes.size(),
                                                     bytes.data(), bytes.size()));
}

DepthMap unpack(const DepthImage& image) {
  const int count = image.grid.width * image.grid.height;
  std::vector<std::uint8_t> planes(sizeof(Cell) * count);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (libdeflate_deflate_decompress(decompressor.get(), image.cells.data(), image.cells.size(), planes.data(),
                                    planes.size(), nullptr) != LIBDEFLATE_SUCCESS) {
    throw Error("the map's depth for keyframe " + std::to_string(image.keyframe) +
                " is damaged; restore the map from a copy, or run again");
  }
  std::partial_sum(planes.begin(), planes.end(), planes.begin());

  DepthMap depth(image.grid);
  for (int i = 0; i < count; ++i) {
    const auto plane = [&](int index) { return planes[index * count + i]; };
    if (plane(0) == 0) continue;
    depth.confidences(i) = plane(0);
    depth.inverse_range(i) =
        std::exp(-kLowestLog - static_cast<float>(plane(1) + 256 * plane(2)) / kStepsPerLog);
    depth.bgr(i) = cv::Vec3b(plane(3) + plane(5), plane(3), plane(3) + plane(4));
  }
  return depth;
}

}  // namespace anyrig
