#pragma once

#include "nn/blocks/block.hpp"

namespace anyrig::nn {

// What to seed; the defaults are the published ones. A checkpoint tells its own.
struct BackEndShape {
  Index cameras = 5;
  Index width = 768;
  Index heads = 8;
  Index latents = 16;  // for each camera
  Index resampler_layers = 2;
  Index bridge_layers = 8;
  Index head_width = 512;

  Index rig_tokens() const { return cameras * latents; }
};

// How much a query remembers of the rigs since the anchor. With a long history, those more than kRecentRigs
// back keep only the first kLastingLatents of each camera.
enum class History : std::uint8_t { kFull, kLong };
constexpr Index kRecentRigs = 8;
constexpr Index kLastingLatents = 4;

// StreamRig's trainable half: the Rig-Resampler, the CausalBridge and the pose head. Poses are [..., 3, 4],
// in fp32 and metres, and lead into the frame of the anchor's camera 0.
class RigBackEnd {
 public:
  explicit RigBackEnd(const Weights& weights, const BackEndShape& seeded = {});

  const BackEndShape& shape() const { return shape_; }
  const Compute& compute() const { return compute_; }

  // From a front end's features [..., cameras, tokens, width] to latents [..., cameras, latents, width].
  Tensor resample(const Tensor& features) const;

  // The window form, for latents [windows, rigs, cameras, latents, width], whose first rig is the anchor.
  // Gives the pose of every view but the very first: [windows, rigs · cameras − 1, 3, 4].
  Tensor window(const Tensor& latents, History history = History::kFull) const;

  // The steps that the streaming form shares. These two give [..., cameras · latents, width].
  Tensor as_anchor(const Tensor& latents) const;
  Tensor as_query(const Tensor& latents) const;
  const std::vector<Block>& bridge() const { return bridge_; }
  // Camera 0's pose, from what the bridge made of one snapshot and its query, [1, tokens, width].
  Tensor first_camera_pose(const Tensor& pair) const;

 private:
  // Two hidden layers and the result.
  class Branch {
   public:
    Branch(const Weights& hidden, const Weights& last, const BackEndShape& shape, Index results);
    Tensor operator()(const Tensor& x) const;

   private:
    Linear first_, second_, last_;
    LayerNorm first_norm_, second_norm_;
  };

  // Both are [poses, latents, width]. The targets carry their identities.
  Tensor poses_of(const Tensor& references, const Tensor& targets) const;

  BackEndShape shape_;
  Compute compute_;

  Tensor latents_;
  std::vector<Block> resampler_;
  std::vector<LayerNorm> feature_norms_;
  LayerNorm resampler_norm_;

  Tensor camera_marks_, role_marks_, anchor_mark_, second_anchor_mark_;
  std::vector<Block> bridge_;
  LayerNorm bridge_norm_;

  Tensor pose_queries_, identities_;
  Attention pose_attention_;
  LayerNorm query_norm_, memory_norm_, attended_norm_;
  Branch rotation_, translation_;
};

}  // namespace anyrig::nn
