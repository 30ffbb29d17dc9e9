#pragma once

#include <limits>

#include "nn/blocks/block.hpp"
#include "nn/blocks/patches.hpp"

namespace anyrig::nn {

// What to seed. A checkpoint tells its own.
struct Dinov2Shape {
  Index width = 384;
  Index depth = 12;
  Index registers = 0;
  bool swiglu = false;
  Index table_side = 37;
};
// Of the size "tiny", "small", "base" or "large".
Dinov2Shape dinov2_shape(std::string_view size);

struct Dinov2Options {
  Dinov2Shape seeded;
  double final_epsilon = 1e-6;
  Index qk_norm_from = std::numeric_limits<Index>::max();  // the first block that has it
};

// The DINOv2 image encoder, under its makers' tensor names or Hugging Face's.
class Dinov2 {
 public:
  static constexpr Index kPatch = 14;
  static constexpr Index kHeadWidth = 64;

  explicit Dinov2(const Weights& weights, const Dinov2Options& options = {});

  // From normalised colours [views, 3, height, width] to [views, class + registers + patches, width].
  Tensor operator()(const Tensor& images) const;

  // Its three steps, for networks that come in between.
  Tensor embed(const Tensor& images) const;
  const std::vector<Block>& blocks() const { return blocks_; }
  const LayerNorm& final_norm() const { return final_norm_; }

  Index width() const { return width_; }
  Index first_patch() const { return special_.size(1); }

 private:
  struct Names;

  Dinov2(const Weights& weights, const Dinov2Options& options, const Names& names);
  const Tensor& positions(Size grid) const;

  Index width_;
  PatchEmbedding patches_;
  Tensor special_;  // the class token with its position, and the registers
  Tensor table_;    // [1, width, side, side]
  std::vector<Block> blocks_;
  LayerNorm final_norm_;
  mutable std::map<Size, Tensor> positions_;
};

}  // namespace anyrig::nn
