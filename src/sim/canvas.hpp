#pragma once

#include <array>
#include <utility>

#include "sim/mesh.hpp"

namespace anyrig::sim {

// Collects the pieces of surfaces that pixels see, and shades them in batches of one surface each.
class Canvas {
 public:
  explicit Canvas(Point camera) : camera_(std::move(camera)) {}

  // Adds share times the surface's brightness to the pixel, by the time flush() returns.
  void paint(float& pixel, float share, const Surface& surface, const Eigen::Array4f& centre,
             const Eigen::Array4f& step_x, const Eigen::Array4f& step_y) {
    Batch& batch = batches_[surface.index % batches_.size()];
    if (batch.surface != &surface || batch.footprints.size == Footprints::kCapacity) {
      flush(batch);
      batch.surface = &surface;
    }
    const int i = batch.footprints.size++;
    Eigen::Array4f::Map(batch.footprints.centre[i].data()) = centre;
    Eigen::Array4f::Map(batch.footprints.step_x[i].data()) = step_x;
    Eigen::Array4f::Map(batch.footprints.step_y[i].data()) = step_y;
    batch.pixels[i] = &pixel;
    batch.shares[i] = share;
  }

  void flush() {
    for (Batch& batch : batches_) flush(batch);
  }

 private:
  struct Batch {
    const Surface* surface = nullptr;
    Footprints footprints;
    std::array<float*, Footprints::kCapacity> pixels{};
    std::array<float, Footprints::kCapacity> shares{};
  };

  void flush(Batch& batch) const {
    if (batch.footprints.size == 0) return;
    const Surface& surface = *batch.surface;
    const auto seen_from_camera = [&](const Point& axis) {
      const Eigen::Vector3f direction = axis.cast<float>();
      return RayPoint{direction.x(), direction.y(), direction.z(),
                      static_cast<float>(axis.dot(camera_ - surface.origin))};
    };
    const auto greys = shade(surface.texture, seen_from_camera(surface.u_axis),
                             seen_from_camera(surface.v_axis), batch.footprints);
    for (int i = 0; i < batch.footprints.size; ++i) *batch.pixels[i] += batch.shares[i] * greys[i];
    batch.footprints.size = 0;
  }

  Point camera_;
  std::array<Batch, 32> batches_;
};

}  // namespace anyrig::sim
