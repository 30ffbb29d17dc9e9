#include "nn/samples.hpp"

#include "nn/error.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

Tensor seeded_images(Index views, Size size) {
  return seeded_tensor("images", {views, 3, size.height, size.width}, {0.5, 0.28});
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  if (actual.sizes() != expected.sizes())
    throw Error(c10::str("a result has shape ", actual.sizes(), ", not ", expected.sizes()));
  return ((actual.to(at::kDouble) - expected).abs().max() / expected.abs().max()).item<double>();
}

}  // namespace anyrig::nn
