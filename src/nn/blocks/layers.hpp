#pragma once

#include "nn/weights.hpp"

namespace anyrig::nn {

enum class Activation { kNone, kRelu, kGelu };

// x Wᵀ + b over the last axis. Takes any precision, and answers in that of its weights.
class Linear {
 public:
  Linear() = default;
  Linear(const Weights& weights, Index in, Index out, bool has_bias = true);
  // `weight` is [out, in]; `bias` may be undefined. They may be views of parameters.
  Linear(const Tensor& weight, const Tensor& bias, const Compute& compute, const Tensor& bias_mask = {});
  // A convolution whose stride is its kernel, for inputs in the order (channel, row, column).
  static Linear from_convolution(const Weights& weights, Index in, Index out, Index kernel = 1);

  Tensor operator()(const Tensor& x, Activation activation = Activation::kNone) const;

 private:
  Tensor weight_, bias_, bias_mask_;
  c10::ScalarType precision_ = at::kFloat;
};

// Over the last axis. Answers in fp32.
class LayerNorm {
 public:
  LayerNorm() = default;
  LayerNorm(const Weights& weights, Index width, double epsilon = 1e-5);

  // If the result only goes on to a Linear, asking for its precision saves a pass.
  Tensor operator()(const Tensor& x, c10::ScalarType result = at::kFloat) const;

 private:
  Tensor weight_, bias_;
  double epsilon_ = 0;
};

// Two linear layers with an activation between them.
struct Mlp {
  Linear in, out;
  Activation activation = Activation::kGelu;
  // SwiGLU: the first half of `in`'s result gates the second, in place of the activation.
  bool gated = false;

  Tensor operator()(const Tensor& x) const;
};

struct ConvolutionOptions {
  Index kernel = 3;
  Index stride = 1;
  bool has_bias = true;
};

// On [batch, channels, height, width], padded by half the kernel. Fastest with the channels last in memory.
// Precision as for Linear.
class Convolution {
 public:
  Convolution() = default;
  Convolution(const Weights& weights, Index in, Index out, const ConvolutionOptions& options = {});

  Tensor operator()(const Tensor& x, Activation activation = Activation::kNone) const;

 private:
  Tensor weight_, bias_;
  Index stride_ = 1, padding_ = 0;
  c10::ScalarType precision_ = at::kFloat;
};

// Spreads that keep a seeded network's signals near unit size, and make every tensor matter.
Spread matrix_spread(Index inputs);
constexpr Spread kBiasSpread{0, 0.1};

// Scales to unit length along an axis, in fp32.
Tensor unit_length(const Tensor& x, Index axis = -1);

}  // namespace anyrig::nn
