#pragma once

#include <span>
#include <vector>

#include "dense/picture.hpp"

namespace anyrig {

// A picture that is compared with the reference.
struct Witness {
  const Picture* picture = nullptr;
  SE3 witness_from_reference;
};

// Sweeps a surface through the scene. Layer i of the result scores the inverse ranges `first + i * step` for
// each cell of the reference, from 0 to 1: the mean normalised correlation of its 5 × 5 window with the
// witnesses that see it.
std::vector<cv::Mat1f> correlate(const Picture& reference, std::span<const Witness> witnesses,
                                 const cv::Mat1f& first, float step, int layers);

}  // namespace anyrig
