#pragma once

#include "nn/tensor.hpp"

// LibTorch's oneDNN operators. They take weights that were laid out once, fuse the activation, and unlike MKL
// use the widest instructions on AMD's processors too. They have no gradients.
namespace anyrig::nn::onednn {

bool serves(const Tensor& weight);

Tensor pack_linear(const Tensor& weight);
Tensor linear(const Tensor& x, const Tensor& packed, const Tensor& bias, const char* activation);

Tensor pack_convolution(const Tensor& weight, Index stride, Index padding);
Tensor convolution(const Tensor& x, const Tensor& packed, const Tensor& bias, Index stride, Index padding,
                   const char* activation);

}  // namespace anyrig::nn::onednn
