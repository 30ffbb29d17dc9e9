#include "sim/texture.hpp"

#ifdef __aarch64__
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS HWY_ALL_SVE  // its vectors cannot be members of a struct
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/texture.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::sim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kReach = 3;  // cells along each axis, for a radius of up to one cell

constexpr hn::ScalableTag<float> kFloat;
constexpr hn::ScalableTag<std::int32_t> kInt;
constexpr hn::ScalableTag<std::uint32_t> kBits;
using Floats = hn::Vec<decltype(kFloat)>;
using Bits = hn::Vec<decltype(kBits)>;

HWY_INLINE Floats all(float value) { return hn::Set(kFloat, value); }

HWY_INLINE Floats clamp(Floats x, float low, float high) { return hn::Clamp(x, all(low), all(high)); }

// A quantity at the pixel's centre, and its change per pixel.
struct Field {
  Floats value, step_x, step_y;
};

HWY_INLINE Floats dot(const RayPoint& axis, const RayPoint* points) {
  Floats x;
  Floats y;
  Floats z;
  Floats w;
  hn::LoadInterleaved4(kFloat, points->data(), x, y, z, w);
  return all(axis[0]) * x + all(axis[1]) * y + all(axis[2]) * z + all(axis[3]) * w;
}

HWY_INLINE Field dot(const RayPoint& axis, const Footprints& footprints, int first) {
  return {dot(axis, &footprints.centre[first]), dot(axis, &footprints.step_x[first]),
          dot(axis, &footprints.step_y[first])};
}

HWY_INLINE Field quotient(const Field& top, const Field& bottom) {
  const Floats inverse = all(1) / bottom.value;
  const Floats value = top.value * inverse;
  return {value, (top.step_x - value * bottom.step_x) * inverse,
          (top.step_y - value * bottom.step_y) * inverse};
}

// What a pixel covers along one axis of a grid, in cells. Each axis has its own radius, so a straight edge is
// blurred by one pixel however obliquely it is seen.
struct Span {
  Floats centre, radius;
};

HWY_INLINE Span span_along(const std::array<float, 2>& cells_per_m, const Field& u, const Field& v) {
  const Floats a = all(cells_per_m[0]);
  const Floats b = all(cells_per_m[1]);
  const Floats step_x = a * u.step_x + b * v.step_x;
  const Floats step_y = a * u.step_y + b * v.step_y;
  return {a * u.value + b * v.value, hn::Sqrt(step_x * step_x + step_y * step_y + all(1e-12F))};
}

// The integral of a parabolic kernel from 0 to x, where x = 1 is its radius.
HWY_INLINE Floats kernel_integral(Floats x) {
  x = clamp(x, -1, 1);
  return x * (all(0.75F) - all(0.25F) * x * x);
}

HWY_INLINE Bits hash(Bits seed, Floats index) {
  const Bits x = (seed + hn::BitCast(kBits, hn::ConvertInRangeTo(kInt, index))) * hn::Set(kBits, 0x9e3779b1);
  return (x ^ hn::ShiftRight<15>(x)) * hn::Set(kBits, 0x85ebca6b);
}

// One of the six numbers that a hash holds, from `first` to `first + range`.
template <int kIndex>
HWY_INLINE Floats draw(Bits bits, float first, float range) {
  constexpr std::int32_t kMask = 31 << (26 - 5 * kIndex);
  const Floats field = hn::ConvertTo(kFloat, hn::BitCast(kInt, bits) & hn::Set(kInt, kMask));
  return hn::MulAdd(field, all(range * (1.0F / kMask)), all(first));
}

// The share of a pixel that lies between two of a rectangle's edges. The position is relative to the cell.
template <int kIndex>
HWY_INLINE Floats coverage(const Layer& layer, Bits bits, Floats position, Floats inverse_radius) {
  const Floats begin = draw<kIndex>(bits, layer.inset, layer.jitter);
  const Floats end = draw<kIndex + 1>(bits, 1 - layer.inset, -layer.jitter);
  return kernel_integral((end - position) * inverse_radius) -
         kernel_integral((begin - position) * inverse_radius);
}

// Adds up the rectangles of the cells that a pixel reaches. Most pixels reach only one.
HWY_INLINE Floats sum_rectangles(const Layer& layer, const Span& across, const Span& down) {
  const Floats inverse_width = all(1) / across.radius;
  const Floats inverse_height = all(1) / down.radius;
  Floats sum = all(0);
  Floats row = hn::Floor(down.centre - down.radius);
  for (int i = 0; i < kReach; ++i) {
    const Bits row_bits = hash(hn::Set(kBits, layer.seed), row);
    const Floats x = across.centre + draw<0>(row_bits, 0, layer.stagger);
    Floats column = hn::Floor(x - across.radius);
    for (int j = 0; j < kReach; ++j) {
      const Bits bits = hash(row_bits, column);
      const Floats shade = draw<0>(bits, layer.shade - layer.contrast, 2 * layer.contrast);
      sum += hn::IfThenElseZero(draw<1>(bits, 0, 1) <= all(layer.density), shade) *
             coverage<2>(layer, bits, x - column, inverse_width) *
             coverage<4>(layer, bits, down.centre - row, inverse_height);
      column += all(1);
      if (hn::AllFalse(kFloat, x + across.radius > column)) break;
    }
    row += all(1);
    if (hn::AllFalse(kFloat, down.centre + down.radius > row)) break;
  }
  return sum;
}

HWY_INLINE Floats shade_layer(const Layer& layer, const Field& u, const Field& v) {
  const Span across = span_along(layer.columns_per_m, u, v);
  const Span down = span_along(layer.rows_per_m, u, v);
  const float mean_side = 1 - 2 * layer.inset - layer.jitter;
  const Floats mean = all(layer.shade * layer.density * mean_side * mean_side);
  // Cells smaller than a pixel are too many to add up, and mostly cancel: the layer fades to its mean.
  const Floats detail = hn::Min((all(1) - hn::Max(across.radius, down.radius)) * all(3), all(1));
  const auto visible = detail > all(0);
  if (hn::AllFalse(kFloat, visible)) return mean;
  return mean + hn::IfThenElseZero(visible, detail * (sum_rectangles(layer, across, down) - mean));
}

void shade_lanes(const Texture& texture, const RayPoint& u_axis, const RayPoint& v_axis,
                 const Footprints& footprints, float* greys) {
  constexpr int kLanes = hn::MaxLanes(kFloat);
  constexpr int kVectors = Footprints::kCapacity / kLanes;
  const int vectors = (footprints.size + kLanes - 1) / kLanes;
  std::array<Field, kVectors> u;
  std::array<Field, kVectors> v;
  for (int i = 0; i < vectors; ++i) {
    const Field inverse_range = dot({0, 0, 0, 1}, footprints, i * kLanes);
    u[i] = quotient(dot(u_axis, footprints, i * kLanes), inverse_range);
    v[i] = quotient(dot(v_axis, footprints, i * kLanes), inverse_range);
    hn::StoreU(all(texture.brightness), kFloat, greys + i * kLanes);
  }
  for (const Layer layer : texture.layers) {
    for (int i = 0; i < vectors; ++i) {
      const Floats grey = hn::LoadU(kFloat, greys + i * kLanes);
      hn::StoreU(hn::MulAdd(grey, shade_layer(layer, u[i], v[i]), grey), kFloat, greys + i * kLanes);
    }
  }
}

}  // namespace
}  // namespace anyrig::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig::sim {

HWY_EXPORT(shade_lanes);

std::array<float, Footprints::kCapacity> shade(const Texture& texture, const RayPoint& u, const RayPoint& v,
                                               const Footprints& footprints) {
  std::array<float, Footprints::kCapacity> greys{};
  HWY_DYNAMIC_DISPATCH(shade_lanes)(texture, u, v, footprints, greys.data());
  return greys;
}

}  // namespace anyrig::sim
#endif
