#include "dense/correlation.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/correlation.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, Picture::kWidthStep>;
using Ints = hn::RebindToSigned<Floats>;
using Float = hn::Vec<Floats>;

constexpr int kRadius = 2;
constexpr float kWindowCells = (2 * kRadius + 1) * (2 * kRadius + 1);
constexpr float kNoiseVariance = 0.5;  // in grey levels; a window with no more than this matches nothing

Float all(float value) { return hn::Set(Floats(), value); }
Float load(const float* values) { return hn::LoadU(Floats(), values); }
void store(Float value, float* target) { hn::StoreU(value, Floats(), target); }
int lanes() { return static_cast<int>(hn::Lanes(Floats())); }

// NaN outside the picture.
HWY_INLINE Float sample(const Picture& picture, Float x, Float y) {
  const auto within = [](Float value, int size) HWY_ATTR {
    return hn::And(hn::Ge(value, all(0)), hn::Lt(value, all(static_cast<float>(size))));
  };
  const auto inside = hn::And(within(x, picture.grid.width), within(y, picture.grid.height));
  const Float left = hn::Floor(x);
  const Float top = hn::Floor(y);
  const Float index =
      hn::IfThenElseZero(inside, hn::MulAdd(top, all(static_cast<float>(picture.grid.width)), left));
  const auto quad = hn::GatherIndex(Ints(), picture.quads[0], hn::ConvertInRangeTo(Ints(), index));
  const auto corner = [&](int bit) HWY_ATTR {
    return hn::ConvertTo(Floats(), hn::And(hn::ShiftRightSame(quad, bit), hn::Set(Ints(), 255)));
  };
  const auto mix = [](Float from, Float to, Float part)
                       HWY_ATTR { return hn::MulAdd(hn::Sub(to, from), part, from); };
  const Float across = hn::Sub(x, left);
  const Float value =
      mix(mix(corner(0), corner(8), across), mix(corner(16), corner(24), across), hn::Sub(y, top));
  return hn::IfThenElse(hn::And(inside, hn::Gt(value, all(0))), value, hn::NaN(Floats()));
}

// What the witness shows of each cell, were it at the inverse range `first + offset`.
void warp(const Grid& grid, const Witness& witness, const cv::Mat1f& first, float offset, cv::Mat1f& warped) {
  const Eigen::Matrix<float, 3, 4> motion = witness.witness_from_reference.matrix3x4().cast<float>();
  const Grid target = witness.picture->grid;
  for (int y = 0; y < grid.height; ++y) {
    const float v = (static_cast<float>(y) - grid.centre.y()) / grid.focal;
    for (int x = 0; x < grid.width; x += lanes()) {
      // bearing_of() is (u, v, 2 - length) / length, and projection does not mind the factor.
      const Float u =
          hn::Mul(hn::Iota(Floats(), static_cast<float>(x) - grid.centre.x()), all(1 / grid.focal));
      const Float length = hn::MulAdd(hn::Mul(u, u), all(0.25F), all(1 + v * v / 4));
      const Float shift = hn::Mul(length, hn::Add(load(first[y] + x), all(offset)));
      const auto moved = [&](int row) HWY_ATTR {
        const Float flat = hn::MulAdd(all(motion(row, 0)), u, all(motion(row, 1) * v + 2 * motion(row, 2)));
        return hn::MulAdd(all(motion(row, 3)), shift, hn::NegMulAdd(all(motion(row, 2)), length, flat));
      };
      const Float px = moved(0);
      const Float py = moved(1);
      const Float pz = moved(2);
      const Float norm = hn::Sqrt(hn::MulAdd(px, px, hn::MulAdd(py, py, hn::Mul(pz, pz))));
      const Float scale = hn::Div(all(2 * target.focal), hn::Add(pz, norm));
      store(sample(*witness.picture, hn::MulAdd(px, scale, all(target.centre.x())),
                   hn::MulAdd(py, scale, all(target.centre.y()))),
            warped[y] + x);
    }
  }
}

// Calls visit(cell, mean of a, variance of a, mean of a b) for the windows of all rows that have them. They
// are NaN for a window that lacks a cell.
template <typename Visit>
void for_each_window(const cv::Mat1f& a, const cv::Mat1f& b, const Visit& visit) {
  cv::Mat1f columns(3, a.cols + 2 * kRadius, NAN);
  for (int y = kRadius; y < a.rows - kRadius; ++y) {
    for (int x = 0; x < a.cols; x += lanes()) {
      Float sum = all(0);
      Float squares = all(0);
      Float products = all(0);
      HWY_UNROLL(5)
      for (int row = y - kRadius; row <= y + kRadius; ++row) {
        const Float value = load(a[row] + x);
        sum = hn::Add(sum, value);
        squares = hn::MulAdd(value, value, squares);
        products = hn::MulAdd(value, load(b[row] + x), products);
      }
      store(sum, columns[0] + kRadius + x);
      store(squares, columns[1] + kRadius + x);
      store(products, columns[2] + kRadius + x);
    }
    for (int x = 0; x < a.cols; x += lanes()) {
      const auto mean_of = [&](int row) HWY_ATTR {
        const float* const first = columns[row] + x;
        const Float sum =
            hn::Add(hn::Add(load(first), load(first + 1)), hn::Add(load(first + 2), load(first + 3)));
        return hn::Mul(hn::Add(sum, load(first + 4)), all(1 / kWindowCells));
      };
      const Float mean = mean_of(0);
      visit(y * a.cols + x, mean, hn::NegMulAdd(mean, mean, hn::Add(mean_of(1), all(kNoiseVariance))),
            mean_of(2));
    }
  }
}

std::vector<cv::Mat1f> correlate(const Picture& reference, std::span<const Witness> witnesses,
                                 const cv::Mat1f& first, float step, int layers) {
  const std::size_t cells = first.total();
  std::vector<float> means(cells);
  std::vector<float> variances(cells);
  for_each_window(reference.grey, reference.grey, [&](int cell, Float mean, Float variance, Float) HWY_ATTR {
    store(mean, &means[cell]);
    store(variance, &variances[cell]);
  });

  std::vector<cv::Mat1f> scores;
  cv::Mat1f warped(first.size());
  std::vector<float> counts(cells);
  for (int layer = 0; layer < layers; ++layer) {
    float* const sums = scores.emplace_back(cv::Mat1f::zeros(first.size()))[0];
    for (const Witness& witness : witnesses) {
      warp(reference.grid, witness, first, step * static_cast<float>(layer), warped);
      for_each_window(
          warped, reference.grey, [&](int cell, Float mean, Float variance, Float product) HWY_ATTR {
            const Float covariance = hn::NegMulAdd(mean, load(&means[cell]), product);
            const Float score = hn::Div(covariance, hn::Sqrt(hn::Mul(variance, load(&variances[cell]))));
            store(hn::Add(load(sums + cell), hn::IfThenElseZero(hn::Gt(score, all(0)), score)), sums + cell);
            store(hn::Add(load(&counts[cell]), hn::IfThenZeroElse(hn::IsNaN(score), all(1))), &counts[cell]);
          });
    }
    for (std::size_t cell = 0; cell < cells; cell += lanes()) {
      store(hn::Div(load(sums + cell), hn::Max(load(&counts[cell]), all(1))), sums + cell);
      store(all(0), &counts[cell]);
    }
  }
  return scores;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(correlate);

std::vector<cv::Mat1f> correlate(const Picture& reference, std::span<const Witness> witnesses,
                                 const cv::Mat1f& first, float step, int layers) {
  return HWY_DYNAMIC_DISPATCH(correlate)(reference, witnesses, first, step, layers);
}

}  // namespace anyrig
#endif
