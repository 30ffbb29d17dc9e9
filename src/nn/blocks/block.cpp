#include "nn/blocks/block.hpp"

#include "nn/cpu/fused.hpp"

namespace anyrig::nn {
namespace {

Mlp read_mlp(const Weights& weights, const BlockOptions& options) {
  const Index width = options.attention.width;
  const Weights in = weights / options.names.mlp_in, out = weights / options.names.mlp_out;
  // SwiGLU has two thirds of the usual width, rounded up to a multiple of 8.
  const Index hidden = out.size("weight", 1, options.swiglu ? (width * 8 / 3 + 7) / 8 * 8 : 4 * width);
  return {.in = Linear(in, width, options.swiglu ? 2 * hidden : hidden),
          .out = Linear(out, hidden, width),
          .gated = options.swiglu};
}

Tensor add(const Tensor& x, const Tensor& branch, const Tensor& gain) {
  if (Tensor fast = fused::add_branch(x, branch, gain); fast.defined()) return fast;
  return gain.defined() ? x.addcmul(branch, gain) : x + branch;
}

}  // namespace

Block::Block(const Weights& weights, const BlockOptions& options)
    : precision_(weights.compute().precision),
      attention_norm_(weights / "norm1", options.attention.width, options.epsilon),
      mlp_norm_(weights / "norm2", options.attention.width, options.epsilon),
      attention_(weights / options.names.attention, options.attention),
      mlp_(read_mlp(weights, options)) {
  if (!options.layer_scale) return;
  constexpr Spread kGainSpread{0.5, 0.1};
  attention_gain_ = weights.get(options.names.attention_gain, {options.attention.width}, kGainSpread);
  mlp_gain_ = weights.get(options.names.mlp_gain, {options.attention.width}, kGainSpread);
}

Tensor Block::operator()(const Tensor& x, const AttentionContext& context) const {
  return add_mlp(add_attention(x, context));
}

Tensor Block::add_attention(const Tensor& x, const AttentionContext& context) const {
  return add(x, attention_(attention_norm_(x, precision_), context), attention_gain_);
}

Tensor Block::add_mlp(const Tensor& x) const { return add(x, mlp_(mlp_norm_(x, precision_)), mlp_gain_); }

Tensor Block::add_attention_to(const Tensor& x, const KeyValues& memory, const Rope& rope,
                               const Tensor& mask) const {
  const Tensor queries = attention_.queries(attention_norm_(x, precision_), rope);
  return add(x, attention_.attend(queries, memory, mask), attention_gain_);
}

KeyValues Block::key_values(const Tensor& x, const Rope& rope) const {
  return attention_.key_values(attention_norm_(x, precision_), rope);
}

std::vector<Block> read_blocks(const Weights& weights, Index count, const BlockOptions& options) {
  std::vector<Block> blocks;
  blocks.reserve(count);
  for (Index i = 0; i < count; ++i) blocks.emplace_back(weights / i, options);
  return blocks;
}

Tensor across_views(const Block& block, const Tensor& x, const AttentionContext& context) {
  return block(x.reshape({1, -1, x.size(-1)}), context).view(x.sizes());
}

}  // namespace anyrig::nn
