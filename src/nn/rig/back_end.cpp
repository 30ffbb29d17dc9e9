#include "nn/rig/back_end.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/stack.h>

namespace anyrig::nn {
namespace {

BackEndShape shape_of(const Weights& weights, const BackEndShape& seeded) {
  return {.cameras = weights.size("bridge.frame_embed", 0, seeded.cameras),
          .width = weights.size("resampler.latents", 1, seeded.width),
          .heads = weights.setting("heads", BackEndShape().heads, seeded.heads),
          .latents = weights.size("resampler.latents", 0, seeded.latents),
          .resampler_layers = weights.count("resampler.layers", seeded.resampler_layers),
          .bridge_layers = weights.count("bridge.merged_layers", seeded.bridge_layers),
          .head_width = weights.size("pose_head.rot_mlp.0.weight", 0, seeded.head_width)};
}

AttentionOptions attention_of(const BackEndShape& shape) {
  return {shape.width, shape.heads, kInProjNames, /*cross=*/true};
}

BlockOptions block_of(const BackEndShape& shape, std::string_view attention) {
  return {.attention = attention_of(shape),
          .epsilon = 1e-5,
          .layer_scale = false,
          .names = {attention, "ffn.0", "ffn.3"}};
}

// Who may read whom, in a sequence of `pairs` times a snapshot and its query.
Tensor visibility(Index pairs, const BackEndShape& shape, History history, c10::Device device) {
  const Tensor token = at::arange(2 * pairs * shape.rig_tokens(), at::device(device).dtype(at::kInt));
  const Tensor pair = token.floor_divide(2 * shape.rig_tokens());
  const Tensor is_query = token.floor_divide(shape.rig_tokens()) % 2 == 1;
  const Tensor age = pair.unsqueeze(1) - pair;
  Tensor is_remembered = (age > 0) & is_query & is_query.unsqueeze(1);
  if (history == History::kLong)
    is_remembered &= (age <= kRecentRigs) | (token % shape.latents < kLastingLatents);
  return (age == 0) | is_remembered;
}

// Gram and Schmidt's rotation from its first two columns, [poses, 6].
Tensor rotations_of(const Tensor& columns) {
  const auto unit = [](const Tensor& x) { return x / x.norm(2, 1, true).clamp_min(1e-6); };
  const Tensor first = unit(columns.slice(1, 0, 3)), rough = columns.slice(1, 3);
  const Tensor second = unit(rough - (first * rough).sum(1, true) * first);
  return at::stack({first, second, first.cross(second, 1)}, 2);
}

}  // namespace

RigBackEnd::Branch::Branch(const Weights& hidden, const Weights& last, const BackEndShape& shape,
                           Index results)
    : first_(hidden.in_fp32() / 0, shape.width, shape.head_width),
      second_(hidden.in_fp32() / 4, shape.head_width, shape.head_width),
      last_(last.in_fp32(), shape.head_width, results),
      first_norm_(hidden / 1, shape.head_width),
      second_norm_(hidden / 5, shape.head_width) {}

Tensor RigBackEnd::Branch::operator()(const Tensor& x) const {
  return last_(at::gelu(second_norm_(second_(at::gelu(first_norm_(first_(x)))))));
}

RigBackEnd::RigBackEnd(const Weights& weights, const BackEndShape& seeded)
    : shape_(shape_of(weights, seeded)),
      compute_(weights.compute()),
      latents_(weights.get("resampler.latents", {shape_.latents, shape_.width})),
      resampler_(
          read_blocks(weights / "resampler.layers", shape_.resampler_layers, block_of(shape_, "cross_attn"))),
      resampler_norm_(weights / "resampler.out_norm", shape_.width),
      camera_marks_(weights.get("bridge.frame_embed", {shape_.cameras, 1, shape_.width})),
      role_marks_(weights.get("bridge.group_embed", {2, 1, shape_.width})),
      anchor_mark_(weights.get("bridge.anchor_embed", {1, 1, shape_.width})),
      second_anchor_mark_(weights.get("bridge.anchor_embed_merge", {1, 1, shape_.width})),
      bridge_(
          read_blocks(weights / "bridge.merged_layers", shape_.bridge_layers, block_of(shape_, "self_attn"))),
      bridge_norm_(weights / "bridge.out_norm", shape_.width),
      pose_queries_(weights.get("pose_head.pose_queries", {2, shape_.width})),
      identities_(weights.get("pose_head.frame_identity_embed", {2 * shape_.cameras - 1, 1, shape_.width})),
      pose_attention_(weights / "pose_head.cross_attn", attention_of(shape_)),
      query_norm_(weights / "pose_head.norm_query", shape_.width),
      memory_norm_(weights / "pose_head.norm_kv", shape_.width),
      attended_norm_(weights / "pose_head.norm_after_attn", shape_.width),
      rotation_(weights / "pose_head.rot_mlp", weights / "pose_head.rotation_head", shape_, 6),
      translation_(weights / "pose_head.trans_mlp", weights / "pose_head.translation_head", shape_, 3) {
  for (Index i = 0; i < shape_.resampler_layers; ++i)
    feature_norms_.emplace_back(weights / "resampler.layers" / i / "norm_context", shape_.width);
  weights.ignore("_img_");
}

Tensor RigBackEnd::resample(const Tensor& features) const {
  const Tensor views = features.flatten(0, -3);
  Tensor x = latents_.expand({views.size(0), -1, -1});
  for (std::size_t i = 0; i < resampler_.size(); ++i) {
    const Block& block = resampler_[i];
    const KeyValues memory = block.attention().key_values(feature_norms_[i](views, compute_.precision));
    x = block.add_mlp(block.add_attention_to(x, memory));
  }
  return resampler_norm_(x).unflatten(0, features.sizes().slice(0, features.dim() - 2));
}

Tensor RigBackEnd::as_anchor(const Tensor& latents) const {
  const Tensor marks =
      at::cat({camera_marks_.slice(0, 0, 1) + anchor_mark_ + second_anchor_mark_, camera_marks_.slice(0, 1)});
  return (latents + (marks + role_marks_[0])).flatten(-3, -2);
}

Tensor RigBackEnd::as_query(const Tensor& latents) const {
  return (latents + (camera_marks_ + role_marks_[1])).flatten(-3, -2);
}

Tensor RigBackEnd::window(const Tensor& latents, History history) const {
  const Index windows = latents.size(0), pairs = latents.size(1) - 1, cameras = shape_.cameras;
  const Tensor queries = as_query(latents.slice(1, 1));
  Tensor x = at::stack({as_anchor(latents.slice(1, 0, 1)).expand_as(queries), queries}, 2).flatten(1, 3);
  const AttentionContext context{.mask =
                                     pairs > 1 ? visibility(pairs, shape_, history, x.device()) : Tensor()};
  for (const Block& block : bridge_) x = block(x, context);
  x = bridge_norm_(x).view({windows, pairs, 2, cameras, shape_.latents, shape_.width});

  // The anchor's other views are read from the first snapshot. Each target is held against camera 0 of its
  // own.
  const Tensor snapshots = x.select(2, 0);
  const Tensor of_anchor = snapshots.select(1, 0).slice(1, 1) + identities_.slice(0, 0, cameras - 1);
  const Tensor of_queries = x.select(2, 1) + identities_.slice(0, cameras - 1);
  const Tensor firsts = snapshots.slice(2, 0, 1).expand_as(snapshots).flatten(1, 2);
  const Tensor targets = at::cat({of_anchor, of_queries.flatten(1, 2)}, 1);
  const Tensor references = at::cat({firsts.slice(1, 1, cameras), firsts}, 1);
  return poses_of(references.flatten(0, 1), targets.flatten(0, 1)).unflatten(0, {windows, -1});
}

Tensor RigBackEnd::first_camera_pose(const Tensor& pair) const {
  const Tensor x = bridge_norm_(pair);
  return poses_of(x.narrow(1, 0, shape_.latents),
                  x.narrow(1, shape_.rig_tokens(), shape_.latents) + identities_[shape_.cameras - 1])[0];
}

Tensor RigBackEnd::poses_of(const Tensor& references, const Tensor& targets) const {
  const KeyValues memory =
      pose_attention_.key_values(memory_norm_(at::cat({references, targets}, 1), compute_.precision));
  const Tensor queries = pose_attention_.queries(query_norm_(pose_queries_).unsqueeze(0));
  const Tensor read = attended_norm_(
      pose_queries_ + pose_attention_.attend(queries.expand({targets.size(0), -1, -1, -1}), memory));
  return at::cat({rotations_of(rotation_(read.select(1, 0))), translation_(read.select(1, 1)).unsqueeze(2)},
                 2);
}

}  // namespace anyrig::nn
