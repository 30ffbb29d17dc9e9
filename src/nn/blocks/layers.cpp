#include "nn/blocks/layers.hpp"

#include <cmath>

#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>

#include "nn/cpu/fused.hpp"
#include "nn/cpu/onednn.hpp"

namespace anyrig::nn {
namespace {

Tensor activate(const Tensor& x, Activation activation) {
  if (activation == Activation::kNone) return x;
  return activation == Activation::kRelu ? x.relu() : at::gelu(x);
}

const char* onednn_name(Activation activation) {
  if (activation == Activation::kNone) return "none";
  return activation == Activation::kRelu ? "relu" : "gelu";
}

// In the form that ATen's own functions take, which have gradients.
Tensor plain(const Tensor& tensor, c10::ScalarType precision) {
  if (!tensor.defined()) return tensor;
  return (tensor.is_mkldnn() ? tensor.to_dense() : tensor).to(precision);
}

Tensor bias_of(const Weights& weights, Index width, bool has_bias = true) {
  return has_bias ? weights.get("bias", {width}, kBiasSpread) : Tensor();
}

}  // namespace

Spread matrix_spread(Index inputs) { return {0, 1 / std::sqrt(static_cast<double>(inputs))}; }

Linear::Linear(const Weights& weights, Index in, Index out, bool has_bias)
    : Linear(weights.get("weight", {out, in}, matrix_spread(in)), bias_of(weights, out, has_bias),
             weights.compute()) {}

Linear::Linear(const Tensor& weight, const Tensor& bias, const Compute& compute, const Tensor& bias_mask)
    : weight_(weight), bias_(bias), bias_mask_(bias_mask), precision_(compute.precision) {
  if (weight.requires_grad()) return;
  weight_ = weight.to(precision_).contiguous();
  if (onednn::serves(weight_))
    weight_ = onednn::pack_linear(weight_);
  else
    bias_ = plain(bias, precision_);
}

Linear Linear::from_convolution(const Weights& weights, Index in, Index out, Index kernel) {
  const Tensor weight = weights.get("weight", {out, in, kernel, kernel}, matrix_spread(in * kernel * kernel));
  return {weight.flatten(1), bias_of(weights, out), weights.compute()};
}

Tensor Linear::operator()(const Tensor& x, Activation activation) const {
  const Tensor input = x.to(precision_), bias = bias_mask_.defined() ? bias_ * bias_mask_ : bias_;
  if (weight_.is_mkldnn() && !x.requires_grad() && x.numel() > 0)
    return onednn::linear(input, weight_, bias, onednn_name(activation));
  return activate(at::linear(input, plain(weight_, precision_), plain(bias, precision_)), activation);
}

LayerNorm::LayerNorm(const Weights& weights, Index width, double epsilon)
    : weight_(weights.get("weight", {width}, {1, 0.1})), bias_(bias_of(weights, width)), epsilon_(epsilon) {}

Tensor LayerNorm::operator()(const Tensor& x, c10::ScalarType result) const {
  if (Tensor fast = fused::layer_norm(x, weight_, bias_, epsilon_, result); fast.defined()) return fast;
  return at::layer_norm(x.to(at::kFloat), weight_.sizes(), weight_, bias_, epsilon_).to(result);
}

Tensor Mlp::operator()(const Tensor& x) const {
  if (!gated) return out(in(x, activation));
  const std::vector<Tensor> halves = in(x).chunk(2, -1);
  return out(at::silu(halves[0]) * halves[1]);
}

Convolution::Convolution(const Weights& weights, Index in, Index out, const ConvolutionOptions& options)
    : weight_(weights.get("weight", {out, in, options.kernel, options.kernel},
                          matrix_spread(in * options.kernel * options.kernel))),
      bias_(bias_of(weights, out, options.has_bias)),
      stride_(options.stride),
      padding_(options.kernel / 2),
      precision_(weights.compute().precision) {
  if (weight_.requires_grad()) return;
  weight_ = weight_.to(precision_).contiguous(at::MemoryFormat::ChannelsLast);
  if (onednn::serves(weight_))
    weight_ = onednn::pack_convolution(weight_, stride_, padding_);
  else
    bias_ = plain(bias_, precision_);
}

Tensor Convolution::operator()(const Tensor& x, Activation activation) const {
  const Tensor input = x.to(precision_).contiguous(at::MemoryFormat::ChannelsLast);
  if (weight_.is_mkldnn() && !x.requires_grad())
    return onednn::convolution(input, weight_, bias_, stride_, padding_, onednn_name(activation));
  return activate(at::conv2d(input, plain(weight_, precision_), plain(bias_, precision_), stride_, padding_),
                  activation);
}

Tensor unit_length(const Tensor& x, Index axis) {
  const Tensor exact = x.to(at::kFloat);
  return exact / exact.norm(2, axis, true).clamp_min(1e-12);
}

}  // namespace anyrig::nn
