#include "vision/flow.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/flow.cpp"
#include <hwy/foreach_target.h>

#include "vision/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

constexpr int kSide = 8;
using Window = std::array<float, std::size_t{kSide} * kSide>;
using RowFloats = hn::CappedTag<float, kSide>;
using RowFloat = hn::Vec<RowFloats>;

// Removes the mean and returns the remaining length.
HWY_INLINE float centre(Window& window) {
  const RowFloats d;
  RowFloat sum = hn::Zero(d);
  for (std::size_t i = 0; i < window.size(); i += hn::Lanes(d)) sum = hn::Add(sum, hn::LoadU(d, &window[i]));
  const RowFloat mean = hn::Mul(hn::SumOfLanes(d, sum), hn::Set(d, 1.0F / (kSide * kSide)));
  RowFloat squares = hn::Zero(d);
  for (std::size_t i = 0; i < window.size(); i += hn::Lanes(d)) {
    const RowFloat value = hn::Sub(hn::LoadU(d, &window[i]), mean);
    squares = hn::MulAdd(value, value, squares);
    hn::StoreU(value, d, &window[i]);
  }
  return std::sqrt(hn::ReduceSum(d, squares) + 1e-2F);
}

// As dot(), but in rows, so that each load is served by the store that wrote it.
HWY_INLINE float row_dot(const Window& a, const Window& b) {
  const RowFloats d;
  RowFloat sum = hn::Zero(d);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < a.size(); i += hn::Lanes(d))
    sum = hn::MulAdd(hn::LoadU(d, &a[i]), hn::LoadU(d, &b[i]), sum);
  return hn::ReduceSum(d, sum);
}

// An upright window needs no gathers: all its pixels share one set of bilinear weights.
HWY_INLINE bool read_window(const Plane& plane, const Vec2f& middle, Window& window) {
  if (!(middle.x() >= -2 && middle.y() >= -2 && middle.x() <= static_cast<float>(plane.width + 1) &&
        middle.y() <= static_cast<float>(plane.height + 1))) {
    return false;
  }
  const Vec2f corner = middle.array() + (Pyramid::kBorder - 0.5F * (kSide - 1));
  const Eigen::Vector2i whole = corner.cast<int>();
  const RowFloats d;
  const RowFloat along_x = hn::Set(d, corner.x() - static_cast<float>(whole.x()));
  const RowFloat along_y = hn::Set(d, corner.y() - static_cast<float>(whole.y()));
  const auto load = [&](const std::uint8_t* pixels) HWY_ATTR {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, RowFloats>(), pixels);
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<RowFloats>(), bytes));
  };
  const auto between_columns = [&](const std::uint8_t* pixels) HWY_ATTR {
    const RowFloat left = load(pixels);
    return hn::MulAdd(along_x, hn::Sub(load(pixels + 1), left), left);
  };
  for (std::size_t x = 0; x < kSide; x += hn::Lanes(d)) {
    const std::uint8_t* pixels = plane.row(whole.y() - Pyramid::kBorder) + whole.x() - Pyramid::kBorder + x;
    RowFloat upper = between_columns(pixels);
#pragma GCC unroll 8
    for (std::size_t y = 0; y < kSide; ++y) {
      const RowFloat lower = between_columns(pixels += plane.stride);
      hn::StoreU(hn::MulAdd(along_y, hn::Sub(lower, upper), upper), d, &window[y * kSide + x]);
      upper = lower;
    }
  }
  return true;
}

// A window to be found in another image, resampled as it should appear there.
class Template {
 public:
  HWY_INLINE Template(const Plane& plane, const Vec2f& middle, const Mat2f& source_from_target) {
    constexpr int kOuter = kSide + 2;
    constexpr int kStride = 16;  // whole runs are sampled faster, although six columns go unused
    Grid<kStride, kOuter>::Values outer;
    const Vec2f grid_middle = middle + 0.5F * (kStride - kOuter) * source_from_target.col(0);
    sample_level<kStride, kOuter>(plane, grid_middle, source_from_target, outer);
    const RowFloats d;
    for (std::size_t i = 0; i < value_.size(); i += hn::Lanes(d)) {
      const float* const here = &outer[(i / kSide + 1) * kStride + i % kSide + 1];
      hn::StoreU(hn::LoadU(d, here), d, &value_[i]);
      hn::StoreU(hn::Sub(hn::LoadU(d, here + 1), hn::LoadU(d, here - 1)), d, &dx_[i]);
      hn::StoreU(hn::Sub(hn::LoadU(d, here + kStride), hn::LoadU(d, here - kStride)), d, &dy_[i]);
    }
    length_ = centre(value_);
    const Vec2f lengths(centre(dx_), centre(dy_));
    slope_by_value_ = Vec2f(row_dot(dx_, value_), row_dot(dy_, value_)) / length_;
    const float cross = row_dot(dx_, dy_);
    Mat2f hessian;
    hessian << lengths.x() * lengths.x(), cross, cross, lengths.y() * lengths.y();
    hessian -= slope_by_value_ * slope_by_value_.transpose();
    hessian.diagonal().array() += 0.01F * hessian.trace() + 1;  // an edge must not slide along itself
    inverse_hessian_ = 2 * hessian.inverse();                   // the differences span two pixels
  }

  // Moves `middle` onto the best match nearby, and returns the correlation there.
  HWY_INLINE float settle(const Plane& plane, Vec2f& middle) const {
    constexpr int kMaxSteps = 8;
    float correlation = -1;
    for (int count = 0; count < kMaxSteps; ++count) {
      Window seen;
      if (!read_window(plane, middle, seen)) return -1;
      const float length = centre(seen);
      const float shared = row_dot(seen, value_) / length_;
      const Vec2f gradient = Vec2f(row_dot(seen, dx_), row_dot(seen, dy_)) - shared * slope_by_value_;
      const Vec2f step = (inverse_hessian_ * gradient * (length_ / length)).cwiseMin(2).cwiseMax(-2);
      correlation = shared / length;
      middle -= step;
      if (step.squaredNorm() < 0.02F) break;
    }
    return correlation;
  }

 private:
  Window value_, dx_, dy_;
  float length_;
  Vec2f slope_by_value_;
  Mat2f inverse_hessian_;
};

HWY_FLATTEN bool descend(const Pyramid& from, const Vec2f& pixel, const Pyramid& to, Placement& guess,
                         int coarsest, int finest) {
  constexpr float kMinCorrelation = 0.6F;
  const Mat2f source_from_target = guess.warp.inverse();
  bool matched = false;
  for (int level = coarsest; level >= finest; --level) {
    const float scale = scale_of(level);
    Vec2f middle = guess.pixel / scale;
    // A level that does not match, as at a depth edge, leaves the guess to the next one.
    matched =
        Template(from[level], pixel / scale, source_from_target).settle(to[level], middle) > kMinCorrelation;
    if (matched) guess.pixel = middle * scale;
  }
  return matched;
}

// Correlates the patch, at half resolution, with the plane around each candidate.
void correlate(const Patch& patch, const Mat2f& patch_from_plane, const Plane& plane, float scale,
               std::span<const Vec2f> candidates, float* correlations) {
  constexpr std::size_t kFine = Patch::kSide;
  Grid<kFine, kFine>::Values fine;
  sample<kFine, kFine>(patch.plane(), patch.point(), 0.5F * patch_from_plane, fine);
  Window wanted;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const float* const block = &fine[2 * (i / kSide * kFine + i % kSide)];
    wanted[i] = block[0] + block[1] + block[kFine] + block[kFine + 1];
  }
  const float length = centre(wanted);
  for (const Vec2f& candidate : candidates) {
    Window seen;
    float correlation = -1;
    if (read_window(plane, candidate / scale, seen)) {
      const float seen_length = centre(seen);
      correlation = row_dot(seen, wanted) / (length * seen_length);
    }
    *correlations++ = correlation;
  }
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(descend);
HWY_EXPORT(correlate);

std::optional<Vec2f> follow(const Pyramid& from, const Vec2f& pixel, const Pyramid& to,
                            const Placement& guess, int coarsest, int finest) {
  Placement found = guess;
  coarsest = std::min({coarsest, from.top_level(), to.top_level()});
  if (!HWY_DYNAMIC_DISPATCH(descend)(from, pixel, to, found, coarsest, finest)) return std::nullopt;
  return found.pixel;
}

namespace {
int search_level(const Mat2f& warp, const Pyramid& pyramid) { return level_for(2 * warp, pyramid); }
}  // namespace

float search_spacing_px(const Mat2f& warp, const Pyramid& pyramid) {
  return scale_of(search_level(warp, pyramid));
}

std::optional<Vec2f> search_patch(const Patch& patch, const Mat2f& warp, const Pyramid& pyramid,
                                  std::span<const Vec2f> candidates) {
  constexpr float kMinCorrelation = 0.6F;
  constexpr float kMaxMismatchRatio = 0.7F;  // of the best place to its rival
  if (candidates.empty()) return std::nullopt;
  const int level = search_level(warp, pyramid);
  const float scale = scale_of(level);
  std::vector<float> correlations(candidates.size());
  HWY_DYNAMIC_DISPATCH(correlate)(patch, scale * warp.inverse(), pyramid[level], scale, candidates,
                                  correlations.data());

  const auto best = std::ranges::max_element(correlations) - correlations.begin();
  float rival = -1;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if ((candidates[i] - candidates[best]).squaredNorm() > 9 * scale * scale)
      rival = std::max(rival, correlations[i]);
  }
  const bool distinct = 1 - correlations[best] < kMaxMismatchRatio * (1 - rival);
  if (correlations[best] < kMinCorrelation || !distinct) return std::nullopt;
  return candidates[best];
}

}  // namespace anyrig
#endif
