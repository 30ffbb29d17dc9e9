#include "vision/descriptor.hpp"

#include <cmath>
#include <random>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/descriptor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "vision/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

constexpr int kSide = 16;
using Samples = Grid<kSide, kSide>;

Vec2f find_orientation(const Plane& plane, const Vec2f& centre) {
  static constexpr Grid<8, 8> kGrid;
  Grid<8, 8>::Values values;
  sample<8, 8>(plane, centre, Mat2f::Identity(), values);
  Vec2f sum = Vec2f::Zero();
  for (int i = 0; i < 64; ++i) {
    const Vec2f at(kGrid.x[i], kGrid.y[i]);
    sum += std::max(0.F, 16 - at.squaredNorm()) * values[i] * at;
  }
  return sum.isZero() ? Vec2f::UnitX() : sum.normalized();
}

Descriptor describe_patch(const Plane& plane, const Vec2f& centre, const Mat2f& warp) {
  static const auto kPairs = [] {
    std::mt19937 random(1);
    std::array<std::array<std::uint8_t, 2>, 256> pairs{};
    for (auto& pair : pairs)
      pair = {static_cast<std::uint8_t>(random()), static_cast<std::uint8_t>(random())};
    return pairs;
  }();
  Samples::Values values;
  sample<kSide, kSide>(plane, centre, warp, values);
  Descriptor bits{};
  for (int i = 0; i < 256; ++i)
    bits[i / 64] |= static_cast<std::uint64_t>(values[kPairs[i][0]] > values[kPairs[i][1]]) << (i % 64);
  return bits;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(find_orientation);
HWY_EXPORT(describe_patch);

Vec2f orientation_at(const Pyramid& pyramid, int base_level, const Vec2f& pixel) {
  const int level = std::min(base_level + 2, pyramid.top_level());
  return HWY_DYNAMIC_DISPATCH(find_orientation)(pyramid[level], pixel / scale_of(level));
}

Descriptor describe_along(const Pyramid& pyramid, int base_level, const Vec2f& pixel,
                          const Vec2f& orientation) {
  const int level = std::min(base_level + 1, pyramid.top_level());
  Mat2f warp;
  warp << orientation.x(), -orientation.y(), orientation.y(), orientation.x();
  return HWY_DYNAMIC_DISPATCH(describe_patch)(pyramid[level], pixel / scale_of(level), warp);
}

std::vector<Descriptor> describe(const Pyramid& pyramid, int base_level, std::span<const Vec2f> pixels) {
  std::vector<Descriptor> descriptors;
  descriptors.reserve(pixels.size());
  for (const Vec2f& pixel : pixels)
    descriptors.push_back(
        describe_along(pyramid, base_level, pixel, orientation_at(pyramid, base_level, pixel)));
  return descriptors;
}

}  // namespace anyrig
#endif
