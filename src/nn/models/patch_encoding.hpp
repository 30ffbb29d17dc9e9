#pragma once

#include "nn/blocks/patches.hpp"
#include "nn/network.hpp"

namespace anyrig::nn {

// The last patch tokens of a DINO encoder, for an image [3, height, width] on its device.
template <typename Encoder>
Encoding encode_patches(const Encoder& encoder, const Tensor& image) {
  return {encoder(normalise_colours(image.unsqueeze(0)))[0].slice(0, encoder.first_patch()), size_of(image)};
}

}  // namespace anyrig::nn
