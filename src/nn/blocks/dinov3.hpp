#pragma once

#include "nn/blocks/dinov2.hpp"

namespace anyrig::nn {

// DINOv3's position code: angles follow a patch's centre, in units of the image's longer side.
class CentredRope {
 public:
  explicit CentredRope(const Weights& weights);

  // The special tokens, which come first, do not turn.
  Rope operator()(Size grid, Index special) const;

 private:
  Tensor periods_;
};

// The DINOv3 image encoder. It has no position table, and turns queries and keys in every block.
class Dinov3 {
 public:
  static constexpr Index kPatch = 16;

  Dinov3(const Weights& weights, const Dinov2Shape& seeded);

  // From normalised colours [views, 3, height, width] to [views, class + registers + patches, width].
  Tensor operator()(const Tensor& images) const;

  Index width() const { return width_; }
  Index first_patch() const { return special_.size(1); }

 private:
  Index width_;
  PatchEmbedding patches_;
  Tensor special_;
  CentredRope rope_;
  std::vector<Block> blocks_;
  LayerNorm final_norm_;
};

}  // namespace anyrig::nn
