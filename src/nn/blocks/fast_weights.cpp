#include "nn/blocks/fast_weights.hpp"

#include <cmath>

#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>
#include <ATen/ops/softplus.h>

namespace anyrig::nn {
namespace {

constexpr double kEpsilon = 1e-5;
constexpr double kBaseRate = 0.01;

Tensor rms_norm(const Tensor& x, const Tensor& gain) {
  const Tensor exact = x.to(at::kFloat);
  return exact * (exact.square().mean(-1, true) + kEpsilon).rsqrt() * gain;
}

Tensor lengths(const Tensor& x, Index axis) { return x.square().sum(axis, true).sqrt(); }

// Moves each matrix's singular values close to 1, by Newton and Schulz's iteration.
Tensor orthogonalise(const Tensor& matrices) {
  if (matrices.size(1) > matrices.size(2)) return orthogonalise(matrices.mT()).mT();
  const Tensor norms = matrices.to(at::kFloat).square().sum({1, 2}, true).sqrt();
  Tensor x = (matrices / (norms + 1e-7)).to(matrices.scalar_type()).contiguous();
  for (int round = 0; round < 5; ++round) {
    const Tensor gram = x.bmm(x.mT());
    x = x.baddbmm(gram.baddbmm(gram, gram, -4.7750, 2.0315), x, 3.4445);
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
  const Tensor hidden =
      at::silu(queries.bmm(memory[0].to(precision_))) * queries.bmm(memory[2].to(precision_));
  return output_(rms_norm(hidden.bmm(memory[1].to(precision_)), output_gain_).transpose(0, 1).flatten(1));
}

// One step up the gradient of Σ rate · ⟨f(key), value⟩, with a rate for each token, head and matrix.
FastWeights::Memory FastWeights::teach(const Memory& memory, const Tensor& keys, const Tensor& values,
                                       const Tensor& rates) const {
  const Tensor gate = keys.bmm(memory[0].to(precision_)), opening = at::silu(gate);
  const Tensor signal = keys.bmm(memory[2].to(precision_));
  const Tensor by_hidden = values.bmm(memory[1].to(precision_).mT());
  const auto rated = [&](const Tensor& x, Index matrix) { return (x * rates[matrix]).to(precision_); };
  const Memory gradients{rated(keys, 0).mT().bmm(at::silu_backward(by_hidden * signal, gate)),
                         (opening * signal).mT().bmm(rated(values, 1)),
                         rated(keys, 2).mT().bmm(by_hidden * opening)};
  Memory taught;
  for (std::size_t i = 0; i < taught.size(); ++i) {
    // Columns keep their lengths.
    const Tensor moved = memory[i] + orthogonalise(gradients[i]);
    taught[i] = moved * (lengths(memory[i], 1) / (lengths(moved, 1) + kEpsilon));
  }
  return taught;
}

}  // namespace anyrig::nn
