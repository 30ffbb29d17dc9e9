#pragma once

#include "nn/models/magma.hpp"
#include "nn/training/trainer.hpp"

namespace anyrig::nn {

// Pairs of overlapping views, each a reference and a new one, on the CPU.
struct MagmaPairs {
  Tensor views;    // [pairs, 2]: indices of MagmaExamples' views
  Tensor cameras;  // [pairs, 2, 9]: the nine numbers of cam_from_reference, with a quaternion's w positive
};

struct MagmaExamples {
  MagmaTokens tokens;  // each starts with [views]
  Tensor points;       // [views, 3, side, side], in each camera's frame; 0 where unknown
  MagmaPairs training, validation;
};

// MAGiSt3R's three losses.
struct MagmaLosses {
  Tensor registration;  // the points' distance from the truth, weighted by a confidence that has a price
  Tensor pose;          // the nine numbers' difference from the truth
  Tensor consistency;   // how far off each view's points appear from the other's estimated camera

  Tensor total() const { return registration + pose + 0.8 * consistency; }
};

// `truth` is in the answer's unit, and its confidence is 1 where a point is known and 0 elsewhere.
MagmaLosses magma_losses(const Magma::Answer& answer, const Magma::Answer& truth);

// It refers to both arguments. The caller adds the parameters, the fingerprint and the number of steps.
Lesson magma_lesson(const Magma& magma, const MagmaExamples& examples, std::uint64_t seed);

}  // namespace anyrig::nn
