#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace anyrig {

// A view of grey pixels.
struct Plane {
  const std::uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  int stride = 0;

  const std::uint8_t* row(int y) const { return data + static_cast<std::ptrdiff_t>(y) * stride; }
};

// An image at successively halved sizes. Pixel (x, y) of level l lies at (x, y) * 2^l in level 0.
class Pyramid {
 public:
  // Every level repeats its edge pixels this far outwards.
  static constexpr int kBorder = 8;

  // Takes 8-bit grey or BGR, and reuses its memory from one image to the next. `mask` is as in Image, but
  // may have any size: it is stretched over the image.
  void build(const cv::Mat& image, const cv::Mat& mask = {});

  // Whether the mask hides the middle, a side or a corner of a square in level 0.
  bool is_masked(float x, float y, float half_side) const;

  const Plane& operator[](int level) const { return planes_[level]; }
  int top_level() const { return static_cast<int>(planes_.size()) - 1; }

  Pyramid() = default;
  Pyramid(Pyramid&&) = default;
  Pyramid& operator=(Pyramid&&) = default;

 private:
  void allocate(int width, int height);

  std::vector<Plane> planes_;
  std::vector<std::uint8_t> storage_;
  std::vector<std::uint16_t> column_sums_;
  cv::Mat mask_;
};

// The finest level worth using: above 0 for images larger than tracking gains from.
constexpr int base_level_for(int width, int height) {
  int level = 0;
  while ((std::int64_t{width} * height >> (2 * level)) > 1'400'000) ++level;
  return level;
}

constexpr float scale_of(int level) { return static_cast<float>(1 << level); }

}  // namespace anyrig
