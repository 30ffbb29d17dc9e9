#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "vision/corners.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// What one image shows, comparable between runs and robots. It may be stored and sent as plain bytes.
struct PlaceDescriptor {
  static constexpr int kCapacity = 255;

  std::uint64_t count = 0;
  std::array<std::uint64_t, kCapacity> features{};

  bool operator==(const PlaceDescriptor&) const = default;
};

// Takes all of detect_corners(pyramid, base_level + 1), strongest first: they recur on a revisit far more
// often than the points that happen to be tracked.
PlaceDescriptor describe_place(const Pyramid& pyramid, int base_level, std::span<const Corner> corners);

}  // namespace anyrig
