#pragma once

#include <functional>
#include <string>

#include "learned/streamrig/samples.hpp"

namespace anyrig {

// For samples of one length: camera 0's pose at each query, one sample after another.
using Predictor = std::function<std::vector<SE3>(std::span<const Sample>)>;

struct Cadence {
  int block = 2;   // rigs from one anchor to the next, both counted
  int stride = 1;  // frames from one rig to the next
};

// Chains the predictions along each stretch, as a run does. Gives KITTI's drift, or for a stretch of under
// 100 m the miss at its end over its length; stretches count by their length.
double drift_pct(std::span<const Stretch> stretches, Cadence cadence, const Predictor& predict);

// The best guess without images: every step is the mean of these stretches' steps.
Predictor mean_motion(std::span<const Stretch> stretches, int stride);

// Such as "0.35° and 0.081 m": the mean errors of pairs.
std::string describe_errors(std::span<const Sample> pairs, const Predictor& predict);

}  // namespace anyrig
