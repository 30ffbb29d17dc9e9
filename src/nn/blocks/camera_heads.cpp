#include "nn/blocks/camera_heads.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/silu.h>

#include "nn/blocks/cameras.hpp"

namespace anyrig::nn {
namespace {

constexpr Index kHeads = 16;
constexpr int kRounds = 4;

std::vector<Block> read_trunk(const Weights& weights, Index width, Index seeded_depth, bool masked_bias) {
  return read_blocks(
      weights / "trunk", weights.count("trunk", seeded_depth),
      {.attention = {.width = width, .heads = kHeads, .masked_bias = masked_bias}, .epsilon = 1e-5});
}

// Seeded numbers come out near `seeded_mean`, so that fields of view can be near one radian.
Mlp read_output(const Weights& hidden, const Weights& last, Index width, double seeded_mean) {
  return {Linear(hidden, width, width / 2),
          Linear(last.get("weight", {9, width / 2}, {0, matrix_spread(4 * width).deviation * seeded_mean}),
                 last.get("bias", {9}, {seeded_mean, 0.1 * seeded_mean}), last.in_fp32().compute())};
}

Tensor with_angles_from(double least, const Tensor& nine) {
  return at::cat({nine.slice(-1, 0, 7), nine.slice(-1, 7).relu() + least}, -1);
}

Tensor rectified(const std::vector<Linear>& layers, Tensor x) {
  for (const Linear& layer : layers) x = layer(x, Activation::kRelu);
  return x;
}

Tensor nearest_rotations(const Tensor& matrices) {
  auto [left, spread, right] = at::linalg_svd(matrices.nan_to_num());
  left.select(2, 2).mul_(left.bmm(right).det().unsqueeze(1));
  return left.bmm(right);
}

}  // namespace

IterativeCameraHead::IterativeCameraHead(const Weights& weights, Index width)
    : token_norm_(weights / "token_norm", width),
      trunk_norm_(weights / "trunk_norm", width),
      trunk_(read_trunk(weights, width, 4, /*masked_bias=*/false)),
      no_estimate_(weights.get("empty_pose_tokens", {1, 1, 9})),
      embedding_(weights / "embed_pose", 9, width),
      modulation_(weights / "poseLN_modulation.1", width, 3 * width),
      output_(read_output(weights / "pose_branch.fc1", weights / "pose_branch.fc2", width, 1.0 / kRounds)) {}

Tensor IterativeCameraHead::operator()(const Tensor& tokens) const {
  const Tensor cameras = token_norm_(tokens).unsqueeze(0);
  const Tensor plain = at::layer_norm(cameras, cameras.size(-1), {}, {}, 1e-6);
  Tensor estimate;
  for (int round = 0; round < kRounds; ++round) {
    const Tensor code = at::silu(embedding_(round == 0 ? no_estimate_ : estimate));
    const std::vector<Tensor> shift_scale_gate = modulation_(code).to(at::kFloat).chunk(3, -1);
    Tensor x = cameras + shift_scale_gate[2] * (plain * (1 + shift_scale_gate[1]) + shift_scale_gate[0]);
    for (const Block& block : trunk_) x = block(x);
    const Tensor step = output_(trunk_norm_(x));
    estimate = round == 0 ? step : estimate + step;
  }
  return with_angles_from(0, estimate[0]);
}

TokenCameraHead::TokenCameraHead(const Weights& weights, Index width, Index seeded_depth)
    : token_norm_(weights / "token_norm", width),
      trunk_norm_(weights / "trunk_norm", width),
      trunk_(read_trunk(weights, width, seeded_depth, /*masked_bias=*/true)),
      output_(read_output(weights / "camera_branch.0", weights / "camera_branch.2", width, 1)) {}

Tensor TokenCameraHead::operator()(const Tensor& tokens) const {
  Tensor x = token_norm_(tokens).flatten(1, 2);
  for (const Block& block : trunk_) x = block(x);
  return with_angles_from(0.01, output_(trunk_norm_(x.view(tokens.sizes()).select(2, 0))));
}

PooledPoseHead::PooledPoseHead(const Weights& weights, Index width)
    : residual_units_(2),
      pooled_{{weights / "more_mlps.0", width, width}, {weights / "more_mlps.2", width, width}},
      translation_(weights / "fc_t", width, 3),
      rotation_(weights / "fc_rot", width, 9) {
  for (Index unit = 0; unit < 2; ++unit) {
    for (const char* name : {"res_conv1", "res_conv2", "res_conv3"})
      residual_units_[unit].emplace_back(weights / "res_conv" / unit / name, width, width);
  }
}

Tensor PooledPoseHead::operator()(const Tensor& patches) const {
  Tensor x = patches.to(at::kFloat);
  for (const std::vector<Linear>& unit : residual_units_) x = x + rectified(unit, x);
  x = rectified(pooled_, x.mean(1));
  const Tensor rows = unit_length(rotation_(x).unflatten(-1, {3, 3})).cpu();
  return rigid_transform(nearest_rotations(rows), translation_(x).to(at::kFloat).cpu());
}

}  // namespace anyrig::nn
