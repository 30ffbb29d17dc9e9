#include "nn/blocks/dinov3.hpp"

#include <numbers>

#include <ATen/ops/cat.h>

namespace anyrig::nn {

CentredRope::CentredRope(const Weights& weights)
    : periods_(weights.get("periods", {Dinov2::kHeadWidth / 4}, {4, 2})) {}

Rope CentredRope::operator()(Size grid, Index special) const {
  const Tensor cells = grid_positions(grid, 0, periods_.device(), 0);
  const Tensor centres = (2 * cells + 1) / std::max(grid.width, grid.height) - 1;
  const Tensor angles = (2 * std::numbers::pi * centres.unsqueeze(-1) / periods_).flatten(1);
  return Rope(at::cat({angles.new_zeros({special, angles.size(1)}), angles}).unsqueeze(1));
}

Dinov3::Dinov3(const Weights& weights, const Dinov2Shape& seeded)
    : width_(weights.size("cls_token", -1, seeded.width)),
      patches_(weights / "patch_embed.proj", width_, kPatch),
      special_(at::cat(
          {weights.get("cls_token", {1, 1, width_}),
           weights.get("storage_tokens", {1, weights.size("storage_tokens", 1, seeded.registers), width_})},
          1)),
      rope_(weights / "rope_embed"),
      blocks_(read_blocks(
          weights / "blocks", weights.count("blocks", seeded.depth),
          {.attention = {.width = width_, .heads = width_ / Dinov2::kHeadWidth, .masked_bias = true},
           .epsilon = 1e-5})),
      final_norm_(weights / "norm", width_) {
  weights.ignore("mask_token");
}

Tensor Dinov3::operator()(const Tensor& images) const {
  const AttentionContext context{rope_(size_of(images) / kPatch, first_patch())};
  Tensor x = at::cat({special_.expand({images.size(0), -1, -1}), patches_(images)}, 1);
  for (const Block& block : blocks_) x = block(x, context);
  return final_norm_(x);
}

}  // namespace anyrig::nn
