#pragma once

#include "nn/blocks/layers.hpp"

namespace anyrig::nn {

// Takes ImageNet's mean and deviation out of RGB in [0, 1], [..., 3, height, width].
Tensor normalise_colours(const Tensor& images);

// Each side rounded to the nearest whole number of patches, and at least one, after scaling.
Size whole_patches(Size original, double scale, Index patch);

// Turns [views, channels, height, width] into fp32 tokens [views, patches, width], row by row.
class PatchEmbedding {
 public:
  // `weights` are those of the convolution itself.
  PatchEmbedding(const Weights& weights, Index width, Index patch, Index channels = 3);

  Tensor operator()(const Tensor& images) const;

 private:
  Linear projection_;
  Index patch_;
};

// Tokens [views, patches, channels] as a map [views, channels, rows, columns], without a copy.
Tensor as_map(const Tensor& tokens, Size grid);

// The way back to pixels: tokens [views, patches, channels · patch²], in the order (channel, row, column),
// become [views, channels, height, width].
Tensor unfold_patches(const Tensor& tokens, Size grid, Index patch);

}  // namespace anyrig::nn
