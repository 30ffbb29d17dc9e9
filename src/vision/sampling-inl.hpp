// Bilinear sampling for the Highway kernels. Included once per instruction set, hence the toggling guard.
#if defined(ANYRIG_VISION_SAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANYRIG_VISION_SAMPLING_INL
#undef ANYRIG_VISION_SAMPLING_INL
#else
#define ANYRIG_VISION_SAMPLING_INL
#endif

#include <array>

#include <hwy/highway.h>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Float = hn::Vec<Floats>;

// Points one pixel apart around (0, 0), row by row, padded to whole vectors.
template <int kColumns, int kRows>
struct Grid {
  static constexpr std::size_t kSize = (kColumns * kRows + 15) / 16 * 16;
  using Values = std::array<float, kSize>;

  constexpr Grid() {
    for (int i = 0; i < kColumns * kRows; ++i) {
      const int row = i / kColumns;
      x[i] = static_cast<float>(i % kColumns) - 0.5F * (kColumns - 1);
      y[i] = static_cast<float>(row) - 0.5F * (kRows - 1);
    }
  }

  alignas(64) Values x{};
  alignas(64) Values y{};
};

// The plane's values at centre + warp * grid, with its edge repeated outwards. Reads up to 3 bytes past a
// row.
template <int kColumns, int kRows>
HWY_INLINE void sample(const Plane& plane, const Vec2f& centre, const Mat2f& warp,
                       typename Grid<kColumns, kRows>::Values& values) {
  static constexpr Grid<kColumns, kRows> kGrid;
  const Floats d;
  const hn::RebindToSigned<Floats> ints;
  const auto* const upper = reinterpret_cast<const std::int32_t*>(plane.row(0));
  const auto* const lower = reinterpret_cast<const std::int32_t*>(plane.row(1));
  const auto coordinate = [&](int axis, Float x, Float y, int size) HWY_ATTR {
    const Float free = hn::MulAdd(hn::Set(d, warp(axis, 0)), x,
                                  hn::MulAdd(hn::Set(d, warp(axis, 1)), y, hn::Set(d, centre[axis])));
    const Float positive = hn::IfThenElseZero(hn::Gt(free, hn::Zero(d)), free);  // also removes NaN
    return hn::Min(positive, hn::Set(d, static_cast<float>(size) - 1.001F));
  };
  for (std::size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    const Float grid_x = hn::Load(d, &kGrid.x[i]);
    const Float grid_y = hn::Load(d, &kGrid.y[i]);
    const Float x = coordinate(0, grid_x, grid_y, plane.width);
    const Float y = coordinate(1, grid_x, grid_y, plane.height);
    const auto column = hn::ConvertInRangeTo(ints, x);
    const auto row = hn::ConvertInRangeTo(ints, y);
    const auto offset = hn::MulAdd(row, hn::Set(ints, plane.stride), column);
    const Float along_x = hn::Sub(x, hn::ConvertTo(d, column));
    // One 32-bit gather fetches a pixel together with its right-hand neighbour.
    const auto between_columns = [&](const std::int32_t* base) HWY_ATTR {
      const auto pair = hn::GatherOffset(ints, base, offset);
      const Float left = hn::ConvertTo(d, hn::And(pair, hn::Set(ints, 255)));
      const Float right = hn::ConvertTo(d, hn::And(hn::ShiftRight<8>(pair), hn::Set(ints, 255)));
      return hn::MulAdd(along_x, hn::Sub(right, left), left);
    };
    const Float top = between_columns(upper);
    const Float bottom = between_columns(lower);
    hn::StoreU(hn::MulAdd(hn::Sub(y, hn::ConvertTo(d, row)), hn::Sub(bottom, top), top), d, &values[i]);
  }
}

template <std::size_t kSize>
HWY_INLINE float dot(const std::array<float, kSize>& a, const std::array<float, kSize>& b) {
  const Floats d;
  Float sum = hn::Zero(d);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSize; i += hn::Lanes(d))
    sum = hn::MulAdd(hn::LoadU(d, &a[i]), hn::LoadU(d, &b[i]), sum);
  return hn::ReduceSum(d, sum);
}

}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
