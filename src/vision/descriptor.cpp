// A patch is summarised by moments: its field of gradient directions, expanded in circular harmonics of the
// direction and in smooth functions of position. These are nearly uncorrelated and change slowly as the patch
// shifts or grows, so their signs make good bits without any training.
#include "vision/descriptor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/descriptor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "vision/sampling-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

constexpr int kColumns = 16;  // of gradients
constexpr int kRows = 14;
constexpr float kStep = 1.5F;         // in pixels of the sampled level
constexpr float kWindowSigma = 2.5F;  // in steps
constexpr float kFaint = 0.2F;        // a gradient this much of the mean counts half
constexpr int kOrders = 4;            // functions of position, per axis
constexpr int kChannels = 7;          // a gradient's weight, times 1, cos a, sin a, ... cos 3a, sin 3a
constexpr int kMoments = kChannels * kOrders * kOrders;

// Orthonormal polynomials under a Gaussian window, one per row.
template <int kSize>
Eigen::Matrix<float, kOrders, kSize> make_basis() {
  Eigen::Matrix<float, kOrders, kSize> basis;
  for (int order = 0; order < kOrders; ++order) {
    for (int i = 0; i < kSize; ++i) {
      const double x = (i - 0.5 * (kSize - 1)) / kWindowSigma;
      basis(order, i) = static_cast<float>(std::pow(x, order) * std::exp(-0.5 * x * x));
    }
    for (int lower = 0; lower < order; ++lower)
      basis.row(order) -= basis.row(order).dot(basis.row(lower)) * basis.row(lower);
    basis.row(order).normalize();
  }
  return basis;
}

// The moments' indices, from the smoothest and so steadiest to the roughest.
std::array<int, kMoments> rank_moments() {
  const auto roughness = [](int index) {
    const int x = index % kOrders;
    const int y = index / kOrders % kOrders;
    const int channel = index / (kOrders * kOrders);
    // Some mostly have the same sign in every corner that is turned to its orientation, and say little.
    const bool even = x % 2 == 0 && y % 2 == 0;
    const bool foregone = (channel == 0 && even) || (channel == 1 && even && x + y <= 2) ||
                          (channel == 2 && x == 1 && y == 1) || (channel == 3 && x + y == 0);
    return foregone ? kMoments : x + y + std::max(channel - 1, 0) / 2;
  };
  std::array<int, kMoments> ranking{};
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, roughness);
  return ranking;
}

struct Gradients {
  using Values = std::array<float, kRows * kColumns>;
  Values x, y, length;
  float mean_length;
};

HWY_INLINE Gradients sample_gradients(const Plane& plane, const Vec2f& centre, const Mat2f& warp) {
  constexpr int kStride = kColumns + 1;
  Grid<kStride, kRows + 1>::Values values;
  sample<kStride, kRows + 1>(plane, centre, warp, values);
  const Floats d;
  Gradients gradients;
  Float sum = hn::Zero(d);
  for (std::size_t i = 0; i < gradients.x.size(); i += hn::Lanes(d)) {
    const float* const cell = &values[i + i / kColumns];
    const Float falling = hn::Sub(hn::LoadU(d, cell + kStride + 1), hn::LoadU(d, cell));
    const Float rising = hn::Sub(hn::LoadU(d, cell + 1), hn::LoadU(d, cell + kStride));
    const Float x = hn::Add(falling, rising);
    const Float y = hn::Sub(falling, rising);
    const Float length = hn::Sqrt(hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Set(d, 1e-6F))));
    hn::StoreU(x, d, &gradients.x[i]);
    hn::StoreU(y, d, &gradients.y[i]);
    hn::StoreU(length, d, &gradients.length[i]);
    sum = hn::Add(sum, length);
  }
  gradients.mean_length = hn::ReduceSum(d, sum) / (kRows * kColumns);
  return gradients;
}

// All but faint gradients count alike, so that neither lighting nor one strong edge decides.
using Channels = std::array<Gradients::Values, kChannels>;
HWY_INLINE Channels expand_directions(const Gradients& gradients) {
  const Floats d;
  Channels channels;
  for (std::size_t i = 0; i < gradients.x.size(); i += hn::Lanes(d)) {
    const Float length = hn::LoadU(d, &gradients.length[i]);
    const Float inverse = hn::Div(hn::Set(d, 1), length);
    const Float cos = hn::Mul(hn::LoadU(d, &gradients.x[i]), inverse);
    const Float sin = hn::Mul(hn::LoadU(d, &gradients.y[i]), inverse);
    Float real = hn::Div(length, hn::Add(length, hn::Set(d, kFaint * gradients.mean_length)));
    Float imaginary = hn::Zero(d);
    hn::StoreU(hn::Mul(real, hn::Set(d, 1.5F)), d, &channels[0][i]);  // to vary as much as the others
#pragma GCC unroll 3
    for (int channel = 1; channel < kChannels; channel += 2) {
      const Float turned = hn::NegMulAdd(imaginary, sin, hn::Mul(real, cos));
      imaginary = hn::MulAdd(real, sin, hn::Mul(imaginary, cos));
      real = turned;
      hn::StoreU(real, d, &channels[channel][i]);
      hn::StoreU(imaginary, d, &channels[channel + 1][i]);
    }
  }
  return channels;
}

// Rows are the order in x; columns the order in y, channel after channel.
using Moments = Eigen::Matrix<float, kOrders, kChannels * kOrders>;
HWY_INLINE Moments take_moments(const Channels& channels) {
  static const auto kDown = make_basis<kRows>();
  static const auto kAcross = make_basis<kColumns>();
  const Floats d;
  Eigen::Matrix<float, kColumns, kChannels * kOrders> columns;
  for (int sum = 0; sum < columns.cols(); ++sum) {
    for (std::size_t x = 0; x < kColumns; x += hn::Lanes(d)) {
      Float total = hn::Zero(d);
#pragma GCC unroll 16
      for (int y = 0; y < kRows; ++y) {
        const Float row = hn::LoadU(d, &channels[sum / kOrders][y * kColumns + x]);
        total = hn::MulAdd(hn::Set(d, kDown(sum % kOrders, y)), row, total);
      }
      hn::StoreU(total, d, &columns(x, sum));
    }
  }
  return kAcross.lazyProduct(columns);
}

// The signs of the steadiest moments, then of differences and sums of neighbours, which tell their sizes.
HWY_INLINE Descriptor to_bits(const Moments& moments) {
  static const auto kRanking = rank_moments();
  constexpr int kSingles = 96;
  constexpr int kPairs = 80;
  Eigen::Array<float, kSingles + 2 * kPairs, 1> values;
  for (int i = 0; i < kSingles; ++i) values[i] = moments(kRanking[i]);
  values.segment<kPairs>(kSingles) = values.head<kPairs>() - values.segment<kPairs>(1);
  values.tail<kPairs>() = values.head<kPairs>() + values.segment<kPairs>(2);
  const Floats d;
  Descriptor bits{};
  for (std::size_t i = 0; i < 8 * sizeof(bits); i += hn::Lanes(d)) {
    std::uint64_t signs = 0;
    hn::StoreMaskBits(d, hn::Gt(hn::LoadU(d, &values[i]), hn::Zero(d)),
                      reinterpret_cast<std::uint8_t*>(&signs));
    bits[i / 64] |= signs << (i % 64);
  }
  return bits;
}

Descriptor describe_patch(const Plane& plane, const Vec2f& centre, const Vec2f& orientation) {
  Mat2f turn;
  turn << orientation.x(), -orientation.y(), orientation.y(), orientation.x();
  return to_bits(take_moments(expand_directions(sample_gradients(plane, centre, kStep * turn))));
}

// The direction in which a round window grows brighter.
Vec2f find_orientation(const Plane& plane, const Vec2f& centre) {
  using Window = Grid<8, 8>;
  static constexpr Window kWeights = [] {
    Window grid;
    for (std::size_t i = 0; i < Window::kSize; ++i) {
      const float inside = std::max(0.F, 16 - grid.x[i] * grid.x[i] - grid.y[i] * grid.y[i]);
      grid.x[i] *= inside * inside;
      grid.y[i] *= inside * inside;
    }
    return grid;
  }();
  Window::Values values;
  sample<8, 8>(plane, centre, Mat2f::Identity(), values);
  const Vec2f slope(dot(values, kWeights.x), dot(values, kWeights.y));
  return slope.isZero() ? Vec2f::UnitX() : slope.normalized();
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
  return HWY_DYNAMIC_DISPATCH(describe_patch)(pyramid[level], pixel / scale_of(level), orientation);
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
