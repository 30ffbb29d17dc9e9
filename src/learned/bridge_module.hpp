#pragma once

#include <functional>

#include <opencv2/core/mat.hpp>

#include "learned/networks.hpp"
#include "nn/weights.hpp"

// What the module's adapters share.
namespace anyrig {

// Every call into nn goes through this. It gives LibTorch the threads that the caller may use, and turns its
// errors into Error or OutOfMemory.
void with_networks(const std::function<void()>& work);

nn::Weights load_weights(const NetworkChoice& choice);

// From 8-bit grey or BGR to RGB in [0, 1], [3, height, width], resized if need be.
nn::Tensor to_tensor(const cv::Mat& image, nn::Size size);

// A copy of fp32 [height, width].
cv::Mat to_mat(const nn::Tensor& map);

}  // namespace anyrig
