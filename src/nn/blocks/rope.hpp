#pragma once

#include "nn/tensor.hpp"

namespace anyrig::nn {

// Rotary position code: turns pairs of a head's channels by angles that depend on the token.
class Rope {
 public:
  // Turns nothing.
  Rope() = default;
  // `angles` is [tokens, groups, pairs]. A head's channels form that many groups, and in each, channel i
  // pairs with channel i + pairs.
  explicit Rope(const Tensor& angles);
  // Half of the channels turn with the row and half with the column. `positions` is [tokens, 2], on the
  // device.
  static Rope planar(const Tensor& positions, Index head_width, double base = 100);

  // `x` is [..., tokens of one or more views, head width].
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_, sin_;  // [tokens, groups, 2, pairs]; the first of each pair has the sine negated
};

// [special + patches, 2]: special tokens at (0, 0), where nothing turns, then each patch's (row, column),
// counted from `first`.
Tensor grid_positions(Size grid, Index special, c10::Device device, Index first = 1);

}  // namespace anyrig::nn
