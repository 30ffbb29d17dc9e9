#pragma once

#include "calibration/pair_fit.hpp"

namespace anyrig {

// Finds out whether a pair is the wrong way round: its cameras swapped, or its extrinsic inverted. Either can
// leave the epipolar curves in place, but puts the scene behind the cameras.
class WiringCheck {
 public:
  // Whether `fit`, of these images under the pair's own calibration, may be believed. With `may_search`, the
  // opposite wiring is also looked for a few degrees around its place.
  bool admits(const CameraPair& pair, const ImagePair& images, const PairFit& fit, bool may_search);

  // Several images were explained far better the other way round, and none the right way.
  bool is_reversed() const { return votes_ >= 3; }

 private:
  bool cleared_ = false;
  int votes_ = 0;
};

}  // namespace anyrig
