#include "nn/blocks/rope.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/stack.h>

#include "nn/cpu/fused.hpp"

namespace anyrig::nn {

Rope::Rope(const Tensor& angles)
    : cos_(at::stack({angles.cos(), angles.cos()}, 2).to(at::kFloat)),
      sin_(at::stack({-angles.sin(), angles.sin()}, 2).to(at::kFloat)) {}

Rope Rope::planar(const Tensor& positions, Index head_width, double base) {
  const Index pairs = head_width / 4;
  const Tensor rates = at::pow(base, at::arange(pairs, positions.options().dtype(at::kFloat)) / -pairs);
  return Rope(positions.unsqueeze(-1) * rates);
}

Tensor Rope::operator()(const Tensor& x) const {
  if (!cos_.defined()) return x;
  if (Tensor fast = fused::rotate(x, cos_, sin_); fast.defined()) return fast;
  const Tensor pairs = x.unflatten(-2, {-1, cos_.size(0)}).unflatten(-1, cos_.sizes().slice(1));
  return (pairs * cos_).addcmul(pairs.flip(-2), sin_).reshape(x.sizes()).to(x.scalar_type());
}

Tensor grid_positions(Size grid, Index special, c10::Device device, Index first) {
  const Tensor patch = at::arange(grid.area(), at::device(device).dtype(at::kLong));
  const Tensor cells = at::stack({patch.floor_divide(grid.width), patch.remainder(grid.width)}, 1) + first;
  return at::cat({cells.new_zeros({special, 2}), cells}).to(at::kFloat);
}

}  // namespace anyrig::nn
