#pragma once

#include "nn/blocks/patches.hpp"
#include "nn/network.hpp"
#include "nn/replay.hpp"

namespace anyrig::nn {

// The last patch tokens of a DINO encoder, for an image [3, height, width] on its device.
template <typename Encoder>
Encoding encode_patches(const Encoder& encoder, Replay& replay, const Tensor& image) {
  const auto encode = [&](const Replay::Tensors& inputs) {
    return std::vector{encoder(normalise_colours(inputs[0].unsqueeze(0)))[0].slice(0, encoder.first_patch())};
  };
  return {replay({image}, size_of(image), encode)[0], size_of(image)};
}

}  // namespace anyrig::nn
