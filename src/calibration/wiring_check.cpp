#include "calibration/wiring_check.hpp"

#include <algorithm>

#include "calibration/pair_measurement.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr int kCorners = 200;
constexpr int kMinNear = 15;
constexpr double kMarginRad = 0.25 * kDegree;
constexpr double kMaxYawErrorRad = 1.5 * kDegree;

// Yaw adds to parallax, and both the given and the fitted yaw may be wrong. So a point counts as near, or as
// impossible, only if both agree.
struct Support {
  std::ptrdiff_t possible = 0;  // in front, or at infinity
  std::ptrdiff_t near = 0;

  Support() = default;
  Support(const CameraPair& pair, const PairFit& fit) {
    if (fit.inliers.empty()) return;
    const Epipolar given(pair.second_from_first, Turn::Zero());
    const Epipolar fitted(pair.second_from_first, fit.turn());
    std::vector<double> parallaxes;
    for (const PairMatch& match : fit.inliers) {
      const auto [least, most] = std::minmax({given.offset_of(match.first, match.second).parallax,
                                              fitted.offset_of(match.first, match.second).parallax});
      possible += most > -kMarginRad ? 1 : 0;
      parallaxes.push_back(least);
    }
    // A small parallax that all points share could still be yaw. One that stands out from the rest cannot.
    const double shared = std::max(0.0, quantile(parallaxes, 0.1));
    const double limit = std::min(2 * shared + kMarginRad, kMaxYawErrorRad);
    near = std::ranges::count_if(parallaxes, [&](double parallax) { return parallax > limit; });
  }
};

Support support_for(const CameraPair& pair, const ImagePair& images, bool may_search) {
  const PairBelief prior = initial_belief(pair);
  const PairMeasurement measurement(pair, images, prior, kCorners, Reach::kWide);
  PairFit fit = measurement.follow();
  if (fit.inliers.empty() && may_search) fit = measurement.search().value_or(fit);
  return {pair, fit};
}

Support support_for_opposite(const CameraPair& pair, const ImagePair& images, bool may_search) {
  const SE3 opposite = pair.second_from_first.inverse();
  const Support inverted = support_for({pair.first, pair.second, opposite}, images, may_search);
  const bool swappable =
      pair.first.width() == pair.second.width() && pair.first.height() == pair.second.height();
  if (inverted.near >= kMinNear || !swappable || pair.first.intrinsics() == pair.second.intrinsics())
    return inverted;
  return support_for({pair.second, pair.first, opposite}, images, may_search);
}

}  // namespace

bool WiringCheck::admits(const CameraPair& pair, const ImagePair& images, const PairFit& fit,
                         bool may_search) {
  if (cleared_) return true;
  const Support own(pair, fit);
  const bool plausible = 2 * own.possible > std::ssize(fit.inliers);
  // A far scene tells nothing, and one without a fit is looked into only as often as it is searched.
  const bool telling = own.near >= kMinNear || (!plausible && !fit.inliers.empty());
  if (!telling && votes_ == 0 && !may_search) return plausible;

  const Support opposite = support_for_opposite(pair, images, may_search && !plausible);
  if (opposite.near >= kMinNear && opposite.possible > 2 * support_for(pair, images, false).possible) {
    ++votes_;
    return false;
  }
  cleared_ = plausible && own.near >= kMinNear && opposite.near < kMinNear;
  return plausible;
}

}  // namespace anyrig
