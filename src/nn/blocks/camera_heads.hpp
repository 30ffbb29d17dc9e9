#pragma once

#include "nn/blocks/block.hpp"

namespace anyrig::nn {

// VGGT's: four rounds, each of which looks at the estimate so far and adds to it.
class IterativeCameraHead {
 public:
  IterativeCameraHead(const Weights& weights, Index width);

  // From camera tokens [views, width] to the nine numbers of cam_from_world.
  Tensor operator()(const Tensor& tokens) const;

 private:
  LayerNorm token_norm_, trunk_norm_;
  std::vector<Block> trunk_;
  Tensor no_estimate_;
  Linear embedding_, modulation_;
  Mlp output_;
};

// VGGT-Ω's and MAGMA's: one pass over the special tokens of all views.
class TokenCameraHead {
 public:
  TokenCameraHead(const Weights& weights, Index width, Index seeded_depth = 4);

  // From [batch, views, tokens, width] to the nine numbers of cam_from_world, [batch, views, 9].
  Tensor operator()(const Tensor& tokens) const;

 private:
  LayerNorm token_norm_, trunk_norm_;
  std::vector<Block> trunk_;
  Mlp output_;
};

// Pi3's: a view's patches are pooled into a translation and a matrix, of which the nearest rotation is taken.
class PooledPoseHead {
 public:
  PooledPoseHead(const Weights& weights, Index width);

  // From [views, patches, width] to world_from_cam [views, 4, 4], on the CPU.
  Tensor operator()(const Tensor& patches) const;

 private:
  std::vector<std::vector<Linear>> residual_units_;
  std::vector<Linear> pooled_;
  Linear translation_, rotation_;
};

}  // namespace anyrig::nn
