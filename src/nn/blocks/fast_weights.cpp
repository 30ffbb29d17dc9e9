#include "nn/blocks/fast_weights.hpp"

#include <cmath>

#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/stack.h>

namespace anyrig::nn {
namespace {

constexpr double kEpsilon = 1e-5;
constexpr double kBaseRate = 0.01;

Tensor rms_norm(const Tensor& x, const Tensor& gain) {
  const Tensor exact = x.to(at::kFloat);
  return exact * (exact.square().mean(-1, true) + kEpsilon).rsqrt() * gain;
}

Tensor lengths(const Tensor& x, Index axis) { return x.square().sum(axis, true).sqrt(); }

// Each head's product, in the precision of `left`. In fp32 on a CPU, Linear has up to twice the speed of bmm.
Tensor times(const Tensor& left, const Tensor& right) {
  if (!left.is_cpu() || left.scalar_type() != at::kFloat) return left.bmm(right.to(left.scalar_type()));
  std::vector<Tensor> products;
  products.reserve(left.size(0));
  for (Index head = 0; head < left.size(0); ++head)
    products.push_back(Linear(right[head].t(), {}, Compute{})(left[head].contiguous()));
  return at::stack(products);
}

// Moves each matrix's singular values close to 1, by Newton and Schulz's iteration.
Tensor orthogonalise(const Tensor& matrices) {
  if (matrices.size(1) > matrices.size(2)) return orthogonalise(matrices.mT()).mT();
  const Tensor norms = matrices.to(at::kFloat).square().sum({1, 2}, true).sqrt();
  Tensor x = (matrices / (norms + 1e-7)).to(matrices.scalar_type()).contiguous();
  for (int round = 0; round < 5; ++round) {
    const Tensor gram = times(x, x.mT());
    x = times(times(gram, gram).mul_(2.0315).add_(gram, -4.7750), x).add_(x, 3.4445);
  }
  return x;
}

}  // namespace

FastWeights::FastWeights(const Weights& weights, Index width, Index seeded_heads, bool seeded_norm)
    : precision_(weights.compute().precision),
      heads_(weights.size("w0", 0, seeded_heads)),
      output_gain_(weights.get("o_norm.weight", {width / heads_}, {1, 0.1})),
      projection_(weights / "to_qkv", width, 3 * width, false),
      output_(weights / "c_proj", width, width, false),
      rates_(weights.in_fp32() / "lr_fc", width, 3 * heads_) {
  const Index head = width / heads_, hidden = weights.size("w0", 2, 4 * head);
  blank_ = {weights.get("w0", {heads_, head, hidden}, matrix_spread(head / 2)),
            weights.get("w1", {heads_, hidden, head}, matrix_spread(hidden / 2)),
            weights.get("w2", {heads_, head, hidden}, matrix_spread(head / 2))};
  if (weights.has("pre_norm", seeded_norm)) input_gain_ = weights.get("pre_norm.weight", {width}, {1, 0.1});
  weights.ignore("to_qkv_stack.");
}

Tensor FastWeights::operator()(const Tensor& x, const Memory& memory, Memory* taught) const {
  const auto by_part_and_head = [&](const Tensor& y) {
    return y.unflatten(-1, {3, heads_, -1}).permute({1, 2, 0, 3});
  };
  const auto unit = [&](const Tensor& y) {
    return (y / (lengths(y.to(at::kFloat), -1) + kEpsilon)).to(precision_).contiguous();
  };
  const Tensor input = input_gain_.defined() ? rms_norm(x, input_gain_) : x;
  const Tensor parts = by_part_and_head(at::silu(projection_(input)));
  if (taught != nullptr) {
    const Tensor rates = at::softplus(rates_(input) + std::log(std::expm1(kBaseRate)));
    *taught = teach(memory, unit(parts[1]), parts[2].contiguous(), by_part_and_head(rates));
  }
  const Tensor queries = unit(parts[0]);
  const Tensor hidden = at::silu(times(queries, memory[0])) * times(queries, memory[2]);
  return output_(rms_norm(times(hidden, memory[1]), output_gain_).transpose(0, 1).flatten(1));
}

// One step up the gradient of Σ rate · ⟨f(key), value⟩, with a rate for each token, head and matrix.
FastWeights::Memory FastWeights::teach(const Memory& memory, const Tensor& keys, const Tensor& values,
                                       const Tensor& rates) const {
  const Tensor gate = times(keys, memory[0]), opening = at::silu(gate);
  const Tensor signal = times(keys, memory[2]);
  const Tensor by_hidden = times(values, memory[1].mT());
  const auto rated = [&](const Tensor& x, Index matrix) { return (x * rates[matrix]).to(precision_); };
  const Memory gradients{times(rated(keys, 0).mT(), at::silu_backward(by_hidden * signal, gate)),
                         times((opening * signal).mT(), rated(values, 1)),
                         times(rated(keys, 2).mT(), by_hidden * opening)};
  Memory taught;
  for (std::size_t i = 0; i < taught.size(); ++i) {
    // Columns keep their lengths.
    const Tensor moved = memory[i] + orthogonalise(gradients[i]);
    taught[i] = moved * (lengths(memory[i], 1) / (lengths(moved, 1) + kEpsilon));
  }
  return taught;
}

}  // namespace anyrig::nn
