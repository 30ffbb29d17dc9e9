#pragma once

#include "nn/tensor.hpp"

// For checking networks.
namespace anyrig::nn {

// Made-up RGB images in [0, 1], [views, 3, height, width], the same on any machine.
Tensor seeded_images(Index views, Size size);

// The largest difference, over the largest expected magnitude. Throws Error if the shapes differ.
double relative_error(const Tensor& actual, const Tensor& expected);

}  // namespace anyrig::nn
