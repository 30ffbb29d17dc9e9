#include "calibration/pair_measurement.hpp"

#include <algorithm>

#include "calibration/kernel_search.hpp"

namespace anyrig {
namespace {

constexpr int kMinCandidates = 300;

// A few corners are found sooner in a smaller image.
int corner_level(const Lens& lens, int corners) {
  constexpr int kPixelsPerCorner = 100;  // the least at which a level has enough to choose from
  const int level = matching_level(lens) + 2;
  return (lens.width() >> level) * (lens.height() >> level) >= kPixelsPerCorner * corners ? level : level - 1;
}

}  // namespace

PairMeasurement::PairMeasurement(const CameraPair& pair, const ImagePair& images, const PairBelief& prior,
                                 int corners, Reach reach)
    : pair_(pair),
      images_(images),
      prior_(prior),
      reach_(reach),
      corners_(spread_corners(pair, images.first, corner_level(pair.first, corners), corners)) {}

std::optional<PairFit> PairMeasurement::search() const {
  if (corners_.empty()) return std::nullopt;
  const std::vector<Candidate> candidates =
      nearest_neighbours(pair_, images_, std::clamp(static_cast<int>(corners_.size()), 400, 1000));
  if (std::ssize(candidates) < kMinCandidates) return std::nullopt;
  return fit_from(search_turn(pair_.second_from_first, prior_.mean.head<5>(), candidates, pair_.pixel_rad()));
}

double PairMeasurement::yield_of(const PairFit& fit) const {
  return static_cast<double>(fit.inliers.size()) / std::max(1.0, static_cast<double>(corners_.size()));
}

// A fit that ends far from where it began has seen only the matches that suited its start, so it starts anew.
PairFit PairMeasurement::fit_from(Turn turn) const {
  constexpr int kMaxRounds = 3;
  for (int round = 1;; ++round) {
    PairFit fit =
        fit_matches(pair_, match_along_epipolar_curves(pair_, turn, images_, corners_, reach_), prior_, turn);
    if (round == kMaxRounds || fit.offset_rad(fit.turn() - turn) < 0.7 * pair_.pixel_rad()) return fit;
    turn = fit.turn();
  }
}

}  // namespace anyrig
