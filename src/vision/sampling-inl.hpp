// Bilinear sampling for the Highway kernels. Included once per instruction set, hence the toggling guard.
#if defined(ANYRIG_VISION_SAMPLING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANYRIG_VISION_SAMPLING_INL
#undef ANYRIG_VISION_SAMPLING_INL
#else
#define ANYRIG_VISION_SAMPLING_INL
#endif

#include <algorithm>
#include <array>
#include <cmath>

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

// A plane's values at centre + warp * grid, with its edge repeated outwards. Locating, fetching and blending
// are separate loops, since together they form a chain too long for the CPU to overlap.
template <int kColumns, int kRows>
class Taps {
 public:
  using Values = typename Grid<kColumns, kRows>::Values;

  HWY_INLINE Taps(const Plane& plane, const Vec2f& centre, const Mat2f& warp) : plane_(plane) {
    locate(centre.x(), warp(0, 0), warp(0, 1), plane.width, columns_, along_x_);
    locate(centre.y(), warp(1, 0), warp(1, 1), plane.height, rows_, along_y_);
  }

  // One 32-bit gather fetches a pixel together with its right-hand neighbour. Reads up to 3 bytes past a row.
  HWY_INLINE void gather() {
    const hn::RebindToSigned<Floats> d;
    const auto* const upper = reinterpret_cast<const std::int32_t*>(plane_.row(0));
    const auto* const lower = reinterpret_cast<const std::int32_t*>(plane_.row(1));
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
      const auto offset =
          hn::MulAdd(hn::Load(d, &rows_[i]), hn::Set(d, plane_.stride), hn::Load(d, &columns_[i]));
      hn::Store(hn::GatherOffset(d, upper, offset), d, &upper_[i]);
      hn::Store(hn::GatherOffset(d, lower, offset), d, &lower_[i]);
    }
  }

  static constexpr int kRun = 8;

  // Whether each run of neighbours in the grid lies within 16 bytes of three image rows.
  HWY_INLINE static bool can_shuffle(const Mat2f& warp) {
    return HWY_TARGET != HWY_SSE2 && (kRun - 1) * std::abs(warp(0, 0)) < 13.9F &&
           (kRun - 1) * std::abs(warp(1, 0)) < 0.99F;
  }

  // Fetches the same pixels faster. Reads up to 16 bytes past a row, and one row past the last.
  HWY_INLINE void shuffle() {
    static_assert(kColumns % kRun == 0);
    const hn::CappedTag<std::int32_t, kRun> d;
    const hn::Repartition<std::uint8_t, decltype(d)> bytes;
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
      const std::size_t last = i + hn::Lanes(d) - 1;
      const int left = std::min(columns_[i], columns_[last]);
      const int top = std::min(rows_[i], rows_[last]);
      const auto first = hn::Sub(hn::Load(d, &columns_[i]), hn::Set(d, left));
      const auto indices = hn::MulAdd(first, hn::Set(d, 0x101), hn::Set(d, 0x100));
      const auto pairs = [&](int row) HWY_ATTR {
        return hn::TableLookupBytes(hn::LoadDup128(bytes, plane_.row(row) + left), indices);
      };
      const auto middle = pairs(top + 1);
      const auto at_top = hn::Eq(hn::Load(d, &rows_[i]), hn::Set(d, top));
      const auto upper = hn::IfThenElse(at_top, pairs(top), middle);
      const auto lower = hn::IfThenElse(at_top, middle, pairs(top + 2));
      hn::Store(upper, d, &upper_[i]);
      hn::Store(lower, d, &lower_[i]);
    }
  }

  HWY_INLINE void blend(Values& values) const {
    const Floats d;
    const hn::RebindToSigned<Floats> ints;
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
      const auto between_columns = [&](const Integers& pairs) HWY_ATTR {
        const auto pair = hn::Load(ints, &pairs[i]);
        const Float left = hn::ConvertTo(d, hn::And(pair, hn::Set(ints, 255)));
        const Float right = hn::ConvertTo(d, hn::And(hn::ShiftRight<8>(pair), hn::Set(ints, 255)));
        return hn::MulAdd(hn::Load(d, &along_x_[i]), hn::Sub(right, left), left);
      };
      const Float top = between_columns(upper_);
      const Float bottom = between_columns(lower_);
      hn::StoreU(hn::MulAdd(hn::Load(d, &along_y_[i]), hn::Sub(bottom, top), top), d, &values[i]);
    }
  }

 private:
  static constexpr Grid<kColumns, kRows> kGrid{};
  static constexpr std::size_t kSize = Grid<kColumns, kRows>::kSize;
  using Integers = std::array<std::int32_t, kSize>;

  HWY_INLINE static void locate(float centre, float by_x, float by_y, int size, Integers& wholes,
                                Values& fractions) {
    const Floats d;
    const hn::RebindToSigned<Floats> ints;
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
      const Float free =
          hn::MulAdd(hn::Set(d, by_x), hn::Load(d, &kGrid.x[i]),
                     hn::MulAdd(hn::Set(d, by_y), hn::Load(d, &kGrid.y[i]), hn::Set(d, centre)));
      const Float positive = hn::IfThenElseZero(hn::Gt(free, hn::Zero(d)), free);  // also removes NaN
      const Float inside = hn::Min(positive, hn::Set(d, static_cast<float>(size) - 1.001F));
      const auto whole = hn::ConvertInRangeTo(ints, inside);
      hn::Store(whole, ints, &wholes[i]);
      hn::Store(hn::Sub(inside, hn::ConvertTo(d, whole)), d, &fractions[i]);
    }
  }

  alignas(64) Integers columns_, rows_;
  alignas(64) Values along_x_, along_y_;
  alignas(64) Integers upper_, lower_;  // a pixel and its right-hand neighbour, in the two low bytes
  const Plane plane_;
};

template <int kColumns, int kRows>
HWY_INLINE void sample(const Plane& plane, const Vec2f& centre, const Mat2f& warp,
                       typename Grid<kColumns, kRows>::Values& values) {
  Taps<kColumns, kRows> taps(plane, centre, warp);
  taps.gather();
  taps.blend(values);
}

// The same, for a plane with a pyramid's border.
template <int kColumns, int kRows>
HWY_INLINE void sample_level(const Plane& plane, const Vec2f& centre, const Mat2f& warp,
                             typename Grid<kColumns, kRows>::Values& values) {
  Taps<kColumns, kRows> taps(plane, centre, warp);
  taps.can_shuffle(warp) ? taps.shuffle() : taps.gather();
  taps.blend(values);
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
