#pragma once

#include <array>

#include "nn/blocks/layers.hpp"

namespace anyrig::nn {

// A test-time training layer. Each head remembers earlier windows in the matrices of a small network,
//   f(u) = (SiLU(u W₀) ⊙ u W₂) W₁,
// which a window first reads with its queries, and then teaches to map its keys to its values.
class FastWeights {
 public:
  using Memory = std::array<Tensor, 3>;  // W₀, W₁ and W₂, each [heads, rows, columns] in fp32

  // Only seeded weights use the last two arguments.
  FastWeights(const Weights& weights, Index width, Index seeded_heads, bool seeded_norm);

  const Memory& blank() const { return blank_; }

  // What the memory answers to a window's tokens [tokens, width]. `taught`, if given, receives the memory
  // that has learnt them.
  Tensor operator()(const Tensor& x, const Memory& memory, Memory* taught) const;

 private:
  Memory teach(const Memory& memory, const Tensor& keys, const Tensor& values, const Tensor& rates) const;

  c10::ScalarType precision_;
  Index heads_;
  Memory blank_;
  Tensor input_gain_, output_gain_;  // of the RMS norms; the first may be undefined
  Linear projection_, output_, rates_;
};

}  // namespace anyrig::nn
