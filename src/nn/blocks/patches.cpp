#include "nn/blocks/patches.hpp"

#include <array>
#include <cmath>

#include <ATen/ops/stack.h>

#include "nn/error.hpp"

namespace anyrig::nn {

Tensor normalise_colours(const Tensor& images) {
  constexpr std::array kMean{0.485, 0.456, 0.406}, kDeviation{0.229, 0.224, 0.225};
  std::vector<Tensor> colours = images.unbind(-3);
  for (std::size_t i = 0; i < kMean.size(); ++i) colours.at(i) = (colours.at(i) - kMean[i]) / kDeviation[i];
  return at::stack(colours, -3);
}

Size whole_patches(Size original, double scale, Index patch) {
  const auto fit = [&](Index side) {
    return patch *
           std::max<Index>(1, std::llround(scale * static_cast<double>(side) / static_cast<double>(patch)));
  };
  return {fit(original.width), fit(original.height)};
}

PatchEmbedding::PatchEmbedding(const Weights& weights, Index width, Index patch, Index channels)
    : projection_(Linear::from_convolution(weights, channels, width, patch)), patch_(patch) {}

Tensor PatchEmbedding::operator()(const Tensor& images) const {
  const Size size = size_of(images), grid = size / patch_;
  if (size.width % patch_ != 0 || size.height % patch_ != 0)
    throw Error(
        c10::str("the sides of a ", size.width, "x", size.height, " image must be multiples of ", patch_));
  const Tensor cells = images.reshape({images.size(0), -1, grid.height, patch_, grid.width, patch_});
  return projection_(cells.permute({0, 2, 4, 1, 3, 5}).reshape({images.size(0), grid.area(), -1}))
      .to(at::kFloat);
}

Tensor as_map(const Tensor& tokens, Size grid) {
  return tokens.unflatten(1, {grid.height, grid.width}).permute({0, 3, 1, 2});
}

Tensor unfold_patches(const Tensor& tokens, Size grid, Index patch) {
  const Tensor cells = tokens.reshape({tokens.size(0), grid.height, grid.width, -1, patch, patch});
  return cells.permute({0, 3, 1, 4, 2, 5})
      .reshape({tokens.size(0), -1, grid.height * patch, grid.width * patch});
}

}  // namespace anyrig::nn
