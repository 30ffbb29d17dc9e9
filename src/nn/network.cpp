#include "nn/network.hpp"

#include <ATen/ops/stack.h>

#include "nn/error.hpp"

namespace anyrig::nn {

std::vector<Encoding> GeometryModel::encode_each(const Tensor& images) {
  std::vector<Encoding> views;
  for (const Tensor& image : images.unbind()) views.push_back(encode(image));
  return views;
}

NamedTensors GeometryModel::evaluate(const Tensor& images) {
  const WindowGeometry geometry = infer(encode_each(images));
  return {{"world_from_cam", geometry.world_from_cam},
          {"intrinsics", geometry.intrinsics},
          {"depth", geometry.depth},
          {"confidence", geometry.confidence}};
}

Tensor stack_tokens(std::span<const Encoding> views) {
  if (views.empty()) throw Error("a window needs at least one image");
  std::vector<Tensor> tokens;
  for (const Encoding& view : views) {
    if (view.image != views.front().image) throw Error("the images of a window must have one size");
    tokens.push_back(view.tokens);
  }
  return at::stack(tokens);
}

}  // namespace anyrig::nn
