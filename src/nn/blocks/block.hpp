#pragma once

#include "nn/blocks/attention.hpp"

namespace anyrig::nn {

// What a checkpoint calls a block's parts.
struct BlockNames {
  std::string_view attention = "attn";
  std::string_view mlp_in = "mlp.fc1", mlp_out = "mlp.fc2";
  std::string_view attention_gain = "ls1.gamma", mlp_gain = "ls2.gamma";
};

struct BlockOptions {
  AttentionOptions attention;
  double epsilon = 1e-6;  // of norm1 and norm2
  bool layer_scale = true;
  bool swiglu = false;
  BlockNames names;
};

// The pre-norm transformer block, on [batch, tokens, width] in fp32:
//   x += gain₁ · attention(norm₁ x),  x += gain₂ · mlp(norm₂ x).
// Attention within views and across them differ only by a reshape.
class Block {
 public:
  Block(const Weights& weights, const BlockOptions& options);

  Tensor operator()(const Tensor& x, const AttentionContext& context = {}) const;

  // The two halves, for blocks that do more in between.
  Tensor add_attention(const Tensor& x, const AttentionContext& context = {}) const;
  Tensor add_mlp(const Tensor& x) const;
  // The first half with cross attention, to attention().key_values(...).
  Tensor add_attention_to(const Tensor& x, const KeyValues& memory, const Rope& rope = {},
                          const Tensor& mask = {}) const;

  // What the tokens would leave in a cache.
  KeyValues key_values(const Tensor& x, const Rope& rope = {}) const;
  const Attention& attention() const { return attention_; }

 private:
  c10::ScalarType precision_;
  LayerNorm attention_norm_, mlp_norm_;
  Attention attention_;
  Mlp mlp_;
  Tensor attention_gain_, mlp_gain_;  // undefined without LayerScale
};

// The blocks weights/0, weights/1, ...
std::vector<Block> read_blocks(const Weights& weights, Index count, const BlockOptions& options);

// Runs a block on [views, tokens, width], with attention across all views.
Tensor across_views(const Block& block, const Tensor& x, const AttentionContext& context = {});

}  // namespace anyrig::nn
