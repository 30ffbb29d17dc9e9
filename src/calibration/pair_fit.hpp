#pragma once

#include <span>
#include <vector>

#include "calibration/guided_matching.hpp"

namespace anyrig {

// All that can be wrong with a pair: its turn, then the coefficients of a smooth pattern of epipolar offsets
// that imperfect intrinsics leave. Without the pattern, the turn would vary with where the corners happen to
// lie.
constexpr int kLensTerms = 16;
constexpr int kErrorTerms = 5 + kLensTerms;
using PairError = Eigen::Matrix<double, kErrorTerms, 1>;
using PairErrorMatrix = Eigen::Matrix<double, kErrorTerms, kErrorTerms>;

struct PairBelief {
  PairError mean;
  PairErrorMatrix covariance;
};

// What is known of a pair before any image.
PairBelief initial_belief(const CameraPair& pair);

// What one pair of images says.
struct PairFit {
  PairError error = PairError::Zero();
  // The normal equations of the matches alone, at `error`.
  PairErrorMatrix information = PairErrorMatrix::Zero();
  PairError gradient = PairError::Zero();
  // A turn t moves the inliers' offsets by a mean square of tᵀ leverage t.
  TurnMatrix leverage = TurnMatrix::Zero();
  double lens_pattern_rad = 0;  // root mean square over the inliers
  // Empty unless enough matches agree. Under a wrong geometry patches still match, but their offsets scatter.
  std::vector<PairMatch> inliers;

  Turn turn() const { return error.head<5>(); }
  double offset_rad(const Turn& turn) const { return std::sqrt(turn.dot(leverage * turn)); }
};

// Robust least squares on a ladder of narrowing kernels, from the turn that the matches were found with.
PairFit fit_matches(const CameraPair& pair, std::span<const PairMatch> matches, const PairBelief& prior,
                    const Turn& start);

}  // namespace anyrig
