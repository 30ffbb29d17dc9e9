#pragma once

#include <optional>
#include <vector>

#include "calibration/pair_fit.hpp"

namespace anyrig {

// Measures a pair's error in one pair of images. It must not outlive its arguments.
class PairMeasurement {
 public:
  // `corners` is how many points to try.
  PairMeasurement(const CameraPair& pair, const ImagePair& images, const PairBelief& prior, int corners,
                  Reach reach = Reach::kInFront);

  // For a pair that is within about two pixels of the prior's mean.
  PairFit follow() const { return fit_from(prior_.mean.head<5>()); }

  // For one that is within a few degrees, at many times the cost. Empty if an image is blank.
  std::optional<PairFit> search() const;

  // The share of the points tried that a fit explains.
  double yield_of(const PairFit& fit) const;

 private:
  PairFit fit_from(Turn turn) const;

  const CameraPair& pair_;
  ImagePair images_;
  const PairBelief& prior_;
  Reach reach_;
  std::vector<Vec2f> corners_;
};

}  // namespace anyrig
