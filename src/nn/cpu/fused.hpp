#pragma once

#include "nn/tensor.hpp"

// Steps of a transformer in one pass each, where ATen takes several or multiplies through MKL. Each returns
// an undefined tensor unless it applies: on a processor with AVX-512, without gradients, at the usual widths.
// The results do not depend on the number of threads.
namespace anyrig::nn::fused {

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon,
                  c10::ScalarType result);

// x + gain · branch. `gain` may be undefined.
Tensor add_branch(const Tensor& x, const Tensor& branch, const Tensor& gain);

// As Rope does it.
Tensor rotate(const Tensor& x, const Tensor& cos, const Tensor& sin);

// All are [batch, heads, tokens, head width].
Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values);

}  // namespace anyrig::nn::fused
