#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "vision/corners.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// What one image shows, comparable between runs and robots. It may be stored and sent as plain bytes, and any
// bytes are safe to use.
struct PlaceDescriptor {
  static constexpr int kCapacity = 256;
  static constexpr int kCodeBits = 40;

  // From the lowest bit: the steadiest bits of a corner's descriptor, then a byte each for its orientation,
  // column and row. A zero ends the list.
  std::array<std::uint64_t, kCapacity> features{};

  std::span<const std::uint64_t> used() const;
  static std::uint64_t code_of(std::uint64_t feature) { return feature & ((1ULL << kCodeBits) - 1); }

  bool operator==(const PlaceDescriptor&) const = default;
};

// Takes all of detect_corners(pyramid, base_level + 1), strongest first, so that the result depends on
// the image alone and not on which points happen to be tracked.
PlaceDescriptor describe_place(const Pyramid& pyramid, int base_level, std::span<const Corner> corners);

// Grows in proportion to the features that look alike and lie alike in both images, however these are rolled.
// Unrelated images rarely exceed 10.
float shared_evidence(const PlaceDescriptor& a, const PlaceDescriptor& b);

}  // namespace anyrig
