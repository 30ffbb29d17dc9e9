#include "vision/patch.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <Eigen/LU>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/patch.cpp"
#include <hwy/foreach_target.h>

#include "vision/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

// The rows that have a gradient. The first and last column have none, and no weight.
constexpr int kRows = Patch::kSide - 2;
using PatchGrid = Grid<Patch::kSide, kRows>;
using Values = PatchGrid::Values;
using Vec6f = Eigen::Matrix<float, 6, 1>;
using Mat6f = Eigen::Matrix<float, 6, 6>;

constexpr PatchGrid kGrid;
constexpr int kMaxSteps = 10;
constexpr float kWarpStiffness = 0.5F;  // of the pull towards the guess, relative to the patch's gradients
constexpr float kStepShare = 0.9F;      // central differences understate sharp edges, so full steps overshoot
constexpr float kSettledStep = 5e-3F;   // in pixels squared

// A round bell, so that a depth edge near the rim counts for little.
constexpr Values bell_weights() {
  constexpr float kBellRadiusSquared = 100;
  Values weights{};
  float sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const float fall = 1 - (kGrid.x[i] * kGrid.x[i] + kGrid.y[i] * kGrid.y[i]) / kBellRadiusSquared;
    weights[i] = kGrid.x[i] * kGrid.x[i] < 49 && fall > 0 ? fall * fall : 0;
    sum += weights[i];
  }
  for (float& weight : weights) weight /= sum;
  return weights;
}
// A static initialiser here would run this target's instructions on CPUs that lack them.
alignas(64) constexpr Values kWeights = bell_weights();

// What a step needs of the patch. Parameters: the shift (2), then the change of the warp row by row (4).
struct Linearisation {
  alignas(64) Values weighted_value;                  // of zero mean
  alignas(64) std::array<Values, 6> weighted_slopes;  // of the value, by each parameter
  float variance = 0;
  Vec6f slope_means;
  Vec6f slope_by_value;
  Mat6f hessian;  // with brightness and contrast eliminated
};

void linearise(const Patch& patch, Linearisation& result) {
  const Floats d;
  const hn::Rebind<std::uint8_t, Floats> bytes;
  alignas(64) Values value;
  alignas(64) std::array<Values, 6> slopes;
  for (std::size_t i = 0; i < value.size(); i += hn::Lanes(d)) {
    const auto load = [&](int step) HWY_ATTR {
      const auto pixels = hn::LoadU(bytes, patch.pixels.data() + Patch::kSide + i + step);
      return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<Floats>(), pixels));
    };
    const Float gx = hn::Mul(hn::Sub(load(1), load(-1)), hn::Set(d, 0.5F));
    const Float gy = hn::Mul(hn::Sub(load(Patch::kSide), load(-Patch::kSide)), hn::Set(d, 0.5F));
    const Float x = hn::Sub(hn::Load(d, &kGrid.x[i]), hn::Set(d, patch.offset.x()));
    const Float y = hn::Sub(hn::Load(d, &kGrid.y[i]), hn::Set(d, patch.offset.y()));
    const auto store = [&](int parameter, Float slope) HWY_ATTR {
      hn::Store(slope, d, &slopes[parameter][i]);
      hn::Store(hn::Mul(slope, hn::LoadU(d, &kWeights[i])), d, &result.weighted_slopes[parameter][i]);
    };
    store(0, gx);
    store(1, gy);
    store(2, hn::Mul(gx, x));
    store(3, hn::Mul(gx, y));
    store(4, hn::Mul(gy, x));
    store(5, hn::Mul(gy, y));
    hn::Store(load(0), d, &value[i]);
  }
  const Float mean = hn::Set(d, dot(value, kWeights));
  for (std::size_t i = 0; i < value.size(); i += hn::Lanes(d)) {
    const Float centred = hn::Sub(hn::Load(d, &value[i]), mean);
    hn::Store(centred, d, &value[i]);
    hn::Store(hn::Mul(centred, hn::LoadU(d, &kWeights[i])), d, &result.weighted_value[i]);
  }
  result.variance = dot(result.weighted_value, value) + 1e-3F;
  for (int i = 0; i < 6; ++i) {
    result.slope_means[i] = dot(slopes[i], kWeights);
    result.slope_by_value[i] = dot(slopes[i], result.weighted_value) / result.variance;
    for (int j = 0; j <= i; ++j) {
      result.hessian(i, j) = result.hessian(j, i) =
          dot(result.weighted_slopes[i], slopes[j]) - result.slope_means[i] * result.slope_means[j] -
          result.slope_by_value[i] * result.slope_by_value[j] * result.variance;
    }
  }
}

// Weighted sums of what is seen, less its mean.
struct Comparison {
  float variance;
  float by_value;
  Vec6f by_slopes;
};

Comparison compare(const Values& seen, const Linearisation& model) {
  const Floats d;
  const Float mean = hn::Set(d, dot(seen, kWeights));
  // One pass with eight independent sums keeps the CPU busy. Highway's vectors cannot be kept in an array.
  Float squares = hn::Zero(d);
  Float by_value = squares, s0 = squares, s1 = squares, s2 = squares, s3 = squares, s4 = squares,
        s5 = squares;
  for (std::size_t i = 0; i < seen.size(); i += hn::Lanes(d)) {
    const Float centred = hn::Sub(hn::Load(d, &seen[i]), mean);
    const auto add = [&](Float& sum, const Values& factors)
                         HWY_ATTR { sum = hn::MulAdd(centred, hn::Load(d, &factors[i]), sum); };
    squares = hn::MulAdd(centred, hn::Mul(centred, hn::Load(d, &kWeights[i])), squares);
    add(by_value, model.weighted_value);
    const auto& slopes = model.weighted_slopes;
    add(s0, slopes[0]), add(s1, slopes[1]), add(s2, slopes[2]);
    add(s3, slopes[3]), add(s4, slopes[4]), add(s5, slopes[5]);
  }
  const auto total = [&](Float sum) HWY_ATTR { return hn::ReduceSum(d, sum); };
  return {total(squares), total(by_value),
          Vec6f(total(s0), total(s1), total(s2), total(s3), total(s4), total(s5))};
}

// By blocks, whose inverses have closed forms.
Mat6f invert(const Mat6f& matrix) {
  const Eigen::Matrix4f warp_inverse = matrix.bottomRightCorner<4, 4>().inverse();
  const Eigen::Matrix<float, 4, 2> coupling = warp_inverse * matrix.bottomLeftCorner<4, 2>();
  const Mat2f shift_inverse =
      (matrix.topLeftCorner<2, 2>() - matrix.topRightCorner<2, 4>() * coupling).inverse();
  const Eigen::Matrix<float, 4, 2> cross = -coupling * shift_inverse;
  Mat6f inverse;
  inverse << shift_inverse, cross.transpose(), cross, warp_inverse - cross * coupling.transpose();
  return inverse;
}

HWY_FLATTEN bool refine(const Patch& patch, const Plane& plane, Alignment& alignment) {
  Linearisation model;
  linearise(patch, model);
  const float stiffness = kWarpStiffness * (model.hessian(0, 0) + model.hessian(1, 1)) + 1e-3F;
  model.hessian.diagonal().tail<4>().array() += stiffness;
  const Mat6f inverse_hessian = invert(model.hessian);

  auto& [pixel, warp] = alignment.placement;
  const Mat2f guess_inverse = warp.inverse();
  for (int count = 0; count < kMaxSteps; ++count) {
    alignas(64) Values seen;
    sample_level<Patch::kSide, kRows>(plane, pixel - warp * patch.offset, warp, seen);
    const Comparison sums = compare(seen, model);
    const float contrast = std::sqrt((sums.variance + 1e-3F) / model.variance);
    alignment.correlation = sums.by_value / (contrast * model.variance);

    Vec6f gradient = (sums.by_slopes - sums.by_value * model.slope_by_value) / contrast;
    const Mat2f strain = guess_inverse * warp - Mat2f::Identity();
    gradient.tail<4>() += stiffness * Eigen::Vector4f(strain(0, 0), strain(0, 1), strain(1, 0), strain(1, 1));
    const Vec6f step = kStepShare * inverse_hessian * gradient;
    if (!(step.head<2>().squaredNorm() < 9 && step.tail<4>().squaredNorm() < 0.25F)) return false;

    Mat2f change;
    change << 1 + step[2], step[3], step[4], 1 + step[5];
    warp = (warp * change.inverse()).eval();
    pixel -= warp * step.head<2>();
    if (step.head<2>().squaredNorm() + 4 * step.tail<4>().squaredNorm() < kSettledStep) break;
  }
  constexpr float kIndependentPixels = 30;
  const float unexplained =
      std::max(1 - alignment.correlation * alignment.correlation, 1e-4F) * model.variance;
  alignment.covariance =
      unexplained / kIndependentPixels * warp * inverse_hessian.topLeftCorner<2, 2>() * warp.transpose();
  return true;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(refine);

Patch cut_patch(const Pyramid& pyramid, int level, const Vec2f& pixel) {
  const Plane& plane = pyramid[level];
  const Vec2f point = pixel / scale_of(level);
  const int left = std::clamp(static_cast<int>(point.x()), 0, plane.width - 1) - (Patch::kSide / 2 - 1);
  const int top = std::clamp(static_cast<int>(point.y()), 0, plane.height - 1) - (Patch::kSide / 2 - 1);
  Patch patch;
  patch.offset = point - Vec2f(left, top) - patch.point();
  std::uint8_t* target = patch.pixels.data();
  for (int y = 0; y < Patch::kSide; ++y, target += Patch::kSide) {
    std::memcpy(target, plane.row(top + y) + left, Patch::kSide);
  }
  return patch;
}

int level_for(const Mat2f& warp, const Pyramid& pyramid) {
  // Halving blurs as well as shrinks, so the finer level is kept until the patch has nearly doubled.
  int level = 0;
  const float area = std::abs(warp.determinant());
  while (level < pyramid.top_level() && area > 3.2F * scale_of(2 * level)) ++level;
  return level;
}

std::optional<Alignment> align_patch(const Patch& patch, const Pyramid& pyramid, const Placement& guess) {
  const int level = level_for(guess.warp, pyramid);
  const Plane& plane = pyramid[level];
  const float scale = scale_of(level);
  Alignment alignment{{guess.pixel / scale, guess.warp / scale}};
  if (!HWY_DYNAMIC_DISPATCH(refine)(patch, plane, alignment)) return std::nullopt;

  auto& [pixel, warp] = alignment.placement;
  const Eigen::Array2f reach = 5 * warp.rowwise().norm();  // the rim may overhang: it has little weight
  const bool inside = (pixel.array() >= reach).all() &&
                      (pixel.array() + reach <= Eigen::Array2f(plane.width - 1, plane.height - 1)).all();
  if (!inside || !(alignment.covariance.determinant() > 0 && alignment.covariance.trace() > 0))
    return std::nullopt;
  pixel *= scale;
  if (pyramid.is_masked(pixel.x(), pixel.y(), scale * reach.maxCoeff())) return std::nullopt;
  warp *= scale;
  alignment.covariance *= scale * scale;
  return alignment;
}

}  // namespace anyrig
#endif
