#include "learned/magma/fit.hpp"

#include "geometry/ransac.hpp"
#include "geometry/trajectory_error.hpp"

namespace anyrig {
namespace {

constexpr int kSample = 4;
constexpr std::size_t kLeast = 30;
// Of the claims: views overlap only in part, and the rest are guesses.
constexpr double kHeardShare = 0.3;

template <typename Indices>
Similarity align_some(const std::vector<PointClaim>& claims, const Indices& chosen, bool with_scale) {
  std::vector<Vec3> sources, targets;
  for (const int i : chosen) {
    sources.push_back(claims[i].source);
    targets.push_back(claims[i].target);
  }
  return align(sources, targets, with_scale);
}

}  // namespace

std::optional<ClaimFit> fit_claims(std::vector<PointClaim> claims, double tolerance, bool with_scale) {
  std::erase_if(claims, [](const PointClaim& claim) {
    return !std::isfinite(claim.target.squaredNorm() + claim.confidence);
  });
  std::ranges::stable_sort(claims, std::greater{}, &PointClaim::confidence);
  claims.resize(static_cast<std::size_t>(kHeardShare * static_cast<double>(claims.size())));
  if (claims.size() < kLeast) return std::nullopt;

  const int count = static_cast<int>(claims.size());
  const auto squared_error = [&](const Similarity& fit, int i) {
    return (fit * claims[i].source - claims[i].target).squaredNorm();
  };
  Ransac ransac(count, {kSample, tolerance * tolerance, 50, 512});
  const auto propose = [&] {
    return std::array{align_some(claims, ransac.draw<kSample>(count), with_scale)};
  };
  const auto best = ransac.run(propose, squared_error);
  ClaimFit fit{best.front().model};
  for (int round = 0; round < 4; ++round) {
    std::vector<int> agreeing;
    for (int i = 0; i < count; ++i)
      if (squared_error(fit.target_from_source, i) < tolerance * tolerance) agreeing.push_back(i);
    if (agreeing.size() < kLeast) return std::nullopt;
    fit = {align_some(claims, agreeing, with_scale), static_cast<double>(agreeing.size()) / count};
  }
  return fit;
}

}  // namespace anyrig
