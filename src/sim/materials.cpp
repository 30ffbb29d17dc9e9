#include "sim/materials.hpp"

#include <cmath>
#include <numbers>

namespace anyrig::sim {
namespace {

constexpr int kScales = 7;

float draw(Random& random, double low, double high) { return static_cast<float>(random.uniform(low, high)); }

std::array<float, 2> grid_axis(double angle_rad, double cell_m) {
  return {static_cast<float>(std::cos(angle_rad) / cell_m), static_cast<float>(std::sin(angle_rad) / cell_m)};
}

}  // namespace

Texture patchwork(Random& random, double largest_m, double brightness) {
  constexpr double kRightAngle = std::numbers::pi / 2;
  const bool upright = random.chance(0.4);
  const double slant_rad = upright ? 0 : random.uniform(0, 2 * kRightAngle);
  const double scatter_rad = upright ? 0.03 : random.uniform(0.1, 0.8);
  const double corner_rad = kRightAngle + (upright ? 0 : random.uniform(-0.5, 0.5));
  const double elongation = std::exp(random.uniform(-0.4, 0.4));
  const double density = random.uniform(0.4, 0.8);
  const double contrast = random.uniform(0.35, 0.55);

  Texture texture{.brightness = static_cast<float>(brightness) * draw(random, 0.8, 1.2)};
  double cell_m = largest_m * random.uniform(0.8, 1.25);
  for (int scale = 0; scale < kScales; ++scale) {
    const double angle_rad = slant_rad + random.uniform(-scatter_rad, scatter_rad);
    texture.layers.push_back({.columns_per_m = grid_axis(angle_rad, cell_m * elongation),
                              .rows_per_m = grid_axis(angle_rad + corner_rad, cell_m / elongation),
                              .density = static_cast<float>(density),
                              .jitter = 0.42F,
                              .stagger = 1,
                              .contrast = static_cast<float>(contrast * std::pow(0.92, scale))});
    cell_m /= random.uniform(1.8, 2.3);
  }
  return texture;
}

Texture facade(Random& random) {
  Texture texture = patchwork(random, 5, 125);
  for (Layer& layer : texture.layers) layer.contrast *= 0.8F;
  texture.layers.push_back({.columns_per_m = {1 / draw(random, 1.6, 3.8), 0},
                            .rows_per_m = {0, 1 / draw(random, 2.5, 3.4)},
                            .density = draw(random, 0.7, 1),
                            .inset = draw(random, 0.12, 0.25),
                            .jitter = draw(random, 0, 0.12),
                            .shade = -0.55F,
                            .contrast = 0.25F});
  return texture;
}

}  // namespace anyrig::sim
