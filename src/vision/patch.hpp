#pragma once

#include <array>
#include <optional>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// The pixels around a point, cut without resampling.
struct Patch {
  static constexpr int kSide = 16;

  std::array<std::uint8_t, kSide * kSide + 4> pixels{};  // padded for 32-bit loads
  Vec2f offset = Vec2f::Zero();                          // of the point from the middle of the pixels

  Plane plane() const { return {pixels.data(), kSide, kSide, kSide}; }
  Vec2f point() const { return offset + Vec2f::Constant(0.5F * (kSide - 1)); }
};

// Where a patch lies in level 0 of an image: x from its point appears at pixel + warp * x.
struct Placement {
  Vec2f pixel = Vec2f::Zero();
  Mat2f warp = Mat2f::Identity();
};

struct Alignment {
  Placement placement;
  float correlation = 0;
  Mat2f covariance;  // of the pixel, from the remaining differences in brightness
};

// `pixel` is in level 0 and inside the image.
Patch cut_patch(const Pyramid& pyramid, int level, const Vec2f& pixel);

// The level whose pixels are nearest in size to those of a patch under `warp`.
int level_for(const Mat2f& warp, const Pyramid& pyramid);

// Refines a placement that is right to a pixel or two, by inverse-compositional steps on an affine warp that
// is loosely held to the guess. Brightness and contrast may differ. Empty if the steps run away or leave the
// image.
std::optional<Alignment> align_patch(const Patch& patch, const Pyramid& pyramid, const Placement& guess);

}  // namespace anyrig
