#include "vision/corners.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/corners.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Float = hn::Vec<Floats>;

constexpr float kMinStrength = 1.0F;  // sensor noise scores below this
constexpr int kMargin = 4;

// The last few rows of an image that is computed from the top down.
template <int kRows>
class RecentRows {
 public:
  explicit RecentRows(int width) : stride_(width + 32), values_(kRows * stride_) {}
  float* operator[](int y) { return &values_[(y % kRows) * stride_]; }

 private:
  std::size_t stride_;
  std::vector<float> values_;
};

// Weights (1 2 2 2 1), which sum to 8.
template <typename Load>
HWY_INLINE Float window_sum(const Load& load) {
  const Float inner = hn::Add(hn::Add(load(-1), load(1)), load(0));
  return hn::Add(hn::Add(load(-2), load(2)), hn::Add(inner, inner));
}

class Scorer {
 public:
  explicit Scorer(const Plane& plane)
      : plane_(plane), xx_(plane.width), xy_(plane.width), yy_(plane.width), sums_(plane.width) {}

  void add_gradients(int y) {
    const hn::Rebind<std::int32_t, Floats> ints;
    const hn::Rebind<std::uint8_t, Floats> bytes;
    for (int x = 0; x < plane_.width; x += lanes_) {
      const auto load = [&](int dx, int dy) HWY_ATTR {
        return hn::PromoteTo(ints, hn::LoadU(bytes, plane_.row(y + dy) + x + dx));
      };
      const Float gx = hn::ConvertTo(d_, hn::Sub(load(1, 0), load(-1, 0)));
      const Float gy = hn::ConvertTo(d_, hn::Sub(load(0, 1), load(0, -1)));
      hn::StoreU(hn::Mul(gx, gx), d_, xx_[y] + x);
      hn::StoreU(hn::Mul(gx, gy), d_, xy_[y] + x);
      hn::StoreU(hn::Mul(gy, gy), d_, yy_[y] + x);
    }
  }

  // Needs the gradients up to row y + 2.
  void score(int y, float* scores) {
    int channel = 0;
    for (RecentRows<5>* products : {&xx_, &xy_, &yy_}) {
      const std::array rows{(*products)[y - 2], (*products)[y - 1], (*products)[y], (*products)[y + 1],
                            (*products)[y + 2]};
      float* const sums = sums_[channel++];
      for (int x = 0; x < plane_.width; x += lanes_) {
        hn::StoreU(window_sum([&](int dy) HWY_ATTR { return hn::LoadU(d_, rows[2 + dy] + x); }), d_,
                   sums + x);
      }
    }
    const Float to_mean = hn::Set(d_, 0.5F / (64 * 4));
    for (int x = 2; x < plane_.width - 2; x += lanes_) {
      const auto across = [&](const float* sums) HWY_ATTR {
        return window_sum([&](int dx) HWY_ATTR { return hn::LoadU(d_, sums + x + dx); });
      };
      const Float xx = across(sums_[0]);
      const Float xy = across(sums_[1]);
      const Float yy = across(sums_[2]);
      const Float gap = hn::Sub(xx, yy);
      const Float twice_xy = hn::Add(xy, xy);
      const Float root = hn::Sqrt(hn::MulAdd(gap, gap, hn::Mul(twice_xy, twice_xy)));
      hn::StoreU(hn::Mul(hn::Sub(hn::Add(xx, yy), root), to_mean), d_, scores + x);
    }
  }

 private:
  const Floats d_{};
  const int lanes_ = static_cast<int>(hn::Lanes(d_));
  Plane plane_;
  RecentRows<5> xx_, xy_, yy_;
  RecentRows<3> sums_;
};

float peak_offset(float before, float peak, float after) {
  return 0.5F * (after - before) / (2 * peak - before - after);
}

void collect_maxima(RecentRows<3>& scores, int y, int width, float scale, std::vector<Corner>& corners) {
  const Floats d;
  const float* const above = scores[y - 1];
  const float* const here = scores[y];
  const float* const below = scores[y + 1];
  for (int start = kMargin; start < width - kMargin; start += static_cast<int>(hn::Lanes(d))) {
    const auto sides = [&](const float* row) HWY_ATTR {
      return hn::Max(hn::LoadU(d, row + start - 1), hn::LoadU(d, row + start + 1));
    };
    Float around = hn::Max(hn::Max(sides(above), sides(below)), sides(here));
    around = hn::Max(around, hn::Max(hn::LoadU(d, above + start), hn::LoadU(d, below + start)));
    const auto peaks = hn::Gt(hn::LoadU(d, here + start), hn::Max(around, hn::Set(d, kMinStrength)));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, peaks, reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      const int x = start + std::countr_zero(bits);
      if (x >= width - kMargin) break;
      const Vec2f pixel(static_cast<float>(x) + peak_offset(here[x - 1], here[x], here[x + 1]),
                        static_cast<float>(y) + peak_offset(above[x], here[x], below[x]));
      corners.push_back({scale * pixel, here[x]});
    }
  }
}

void find_maxima(const Plane& plane, float scale, std::vector<Corner>& corners) {
  Scorer scorer(plane);
  RecentRows<3> scores(plane.width);
  for (int y = kMargin - 3; y < plane.height - kMargin + 3; ++y) {
    scorer.add_gradients(y);
    if (y - 2 >= kMargin - 1) scorer.score(y - 2, scores[y - 2]);
    if (y - 3 >= kMargin) collect_maxima(scores, y - 3, plane.width, scale, corners);
  }
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(find_maxima);

std::vector<Corner> detect_corners(const Pyramid& pyramid, int level) {
  std::vector<Corner> corners;
  HWY_DYNAMIC_DISPATCH(find_maxima)(pyramid[level], scale_of(level), corners);
  std::erase_if(corners, [&](const Corner& corner) {
    return pyramid.is_masked(corner.pixel.x(), corner.pixel.y(), 4 * scale_of(level));
  });
  std::ranges::stable_sort(corners, std::greater{}, &Corner::strength);
  return corners;
}

}  // namespace anyrig
#endif
