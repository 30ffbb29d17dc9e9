#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace anyrig::sim {

// An endless grid with at most one rectangle in each cell, whose extent and shade are hashed from the cell's
// index. It never repeats, takes no memory, and can be averaged over a pixel in closed form.
struct Layer {
  std::array<float, 2> columns_per_m{};  // along the surface's u and v
  std::array<float, 2> rows_per_m{};
  std::uint32_t seed = 0;
  float density = 1;  // share of cells with a rectangle
  float inset = 0;    // each edge lies between inset and inset + jitter from its cell's border
  float jitter = 0;
  float stagger = 0;  // the largest shift of a row, in cells
  float shade = 0;    // a rectangle changes the brightness by a share of shade +- contrast
  float contrast = 0;
};

struct Texture {
  float brightness = 0;  // in grey levels
  std::vector<Layer> layers;
};

// A ray's direction and the inverse of its length: a homogeneous point relative to the camera. On a plane it
// is linear in the direction, so it can be averaged and differenced without perspective error.
using RayPoint = std::array<float, 4>;

// The pieces of one surface that some pixels see.
struct Footprints {
  static constexpr int kCapacity = 64;
  using Points = std::array<RayPoint, kCapacity>;

  int size = 0;
  Points centre{};
  Points step_x{};  // the change of centre from one pixel to the next
  Points step_y{};
};

// The texture's mean over each footprint. The coordinates of a point p are u . p / p[3] and v . p / p[3].
std::array<float, Footprints::kCapacity> shade(const Texture& texture, const RayPoint& u, const RayPoint& v,
                                               const Footprints& footprints);

}  // namespace anyrig::sim
