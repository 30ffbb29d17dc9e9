#include "nn/blocks/dinov2.hpp"

#include <cmath>

#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bicubic2d.h>

namespace anyrig::nn {

Dinov2Shape dinov2_shape(std::string_view size) {
  if (size == "tiny") return {.width = 128, .depth = 2};
  if (size == "base") return {.width = 768};
  return size == "large" ? Dinov2Shape{.width = 1024, .depth = 24} : Dinov2Shape{};
}

struct Dinov2::Names {
  std::string embeddings, table = "pos_embed", projection = "patch_embed.proj", blocks = "blocks",
                          norm = "norm";
  std::string_view swiglu_in = "mlp.w12", swiglu_out = "mlp.w3";
  AttentionNames attention;
  BlockNames block;

  static Names of(const Weights& weights) {
    if (!weights.has("embeddings")) return {};
    return {"embeddings.",
            "position_embeddings",
            "patch_embeddings.projection",
            "encoder.layer",
            "layernorm",
            "mlp.weights_in",
            "mlp.weights_out",
            {.separate = {"attention.query", "attention.key", "attention.value"}, .output = "output.dense"},
            {.attention = "attention",
             .attention_gain = "layer_scale1.lambda1",
             .mlp_gain = "layer_scale2.lambda1"}};
  }
};

Dinov2::Dinov2(const Weights& weights, const Dinov2Options& options)
    : Dinov2(weights, options, Names::of(weights)) {}

Dinov2::Dinov2(const Weights& weights, const Dinov2Options& options, const Names& names)
    : width_(weights.size(names.embeddings + "cls_token", -1, options.seeded.width)),
      patches_(weights / (names.embeddings + names.projection), width_, kPatch),
      final_norm_(weights / names.norm, width_, options.final_epsilon) {
  const Dinov2Shape& seeded = options.seeded;
  const std::string table_name = names.embeddings + names.table,
                    registers = names.embeddings + "register_tokens";
  const Index side =
      std::llround(std::sqrt(weights.size(table_name, 1, seeded.table_side * seeded.table_side)));
  const Tensor table = weights.get(table_name, {1, 1 + side * side, width_}, {0, 0.5});
  table_ = as_map(table.slice(1, 1), {side, side});
  special_ = weights.get(names.embeddings + "cls_token", {1, 1, width_}) + table.slice(1, 0, 1);
  if (weights.has(registers, seeded.registers > 0)) {
    const Index count = weights.size(registers, 1, seeded.registers);
    special_ = at::cat({special_, weights.get(registers, {1, count, width_})}, 1);
  }
  weights.ignore(names.embeddings + "mask_token");

  const Weights blocks = weights / names.blocks;
  BlockOptions block{.attention = {width_, width_ / kHeadWidth, names.attention},
                     .swiglu = (blocks / 0).has(names.swiglu_in, seeded.swiglu),
                     .names = names.block};
  if (block.swiglu)
    std::tie(block.names.mlp_in, block.names.mlp_out) = std::pair(names.swiglu_in, names.swiglu_out);
  for (Index i = 0, depth = weights.count(names.blocks, seeded.depth); i < depth; ++i) {
    block.attention.qk_norm = i >= options.qk_norm_from;
    blocks_.emplace_back(blocks / i, block);
  }
}

const Tensor& Dinov2::positions(Size grid) const {
  Tensor& cached = positions_[grid];
  if (cached.defined()) return cached;
  Tensor map = table_;
  if (grid != size_of(table_)) {
    // The models without registers were trained with a tenth of a patch added to the scale.
    const auto scale = [&](Index side) {
      return (static_cast<double>(side) + 0.1) / static_cast<double>(table_.size(-1));
    };
    const std::array size{grid.height, grid.width};
    map = first_patch() > 1
              ? at::_upsample_bicubic2d_aa(table_, size, false)
              : at::upsample_bicubic2d(table_, size, false, scale(grid.height), scale(grid.width));
  }
  return cached = map.flatten(2).transpose(1, 2).contiguous();
}

Tensor Dinov2::embed(const Tensor& images) const {
  const Tensor patches = patches_(images);
  return at::cat({special_.expand({images.size(0), -1, -1}), patches + positions(size_of(images) / kPatch)},
                 1);
}

Tensor Dinov2::operator()(const Tensor& images) const {
  Tensor x = embed(images);
  for (const Block& block : blocks_) x = block(x);
  return final_norm_(x);
}

}  // namespace anyrig::nn
