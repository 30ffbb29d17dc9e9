#pragma once

#include <span>

#include "calibration/view_pairs.hpp"
#include "geometry/lens.hpp"

namespace anyrig {

// A lens to start bundle adjustment from. Its distortion is the one under which the pairs fit fundamental
// matrices best, and its focal length the one that turns those into essential matrices (CAL²M's test bank).
// What the pairs do not show is taken from an ordinary camera.
Lens guess_lens(int width, int height, std::span<const ViewPair> pairs);

// The same search for the focal length of a lens without distortion, while its pairs come in.
class TestBank {
 public:
  void add(int width, int height, const ViewPair& pair);
  bool is_full() const { return matrices_.size() >= 200; }

  // Empty until the pairs show it clearly.
  std::optional<double> focal_px() const;

 private:
  std::vector<Mat3> matrices_;
  double unit_px_ = 1;
};

}  // namespace anyrig
