#include <cmath>
#include <cstdlib>
#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>

#include "nn/blocks/dinov2.hpp"
#include "nn/rig/learning.hpp"

namespace anyrig::nn {
namespace {

// Later blocks say no more about where something has moved.
constexpr Index kBlocks = 4;
constexpr Index kStrips = kViewSide / Dinov2::kPatch;
constexpr Index kBands = 4;

// A token has a part for each band, and the back end has an attention head for each part. A part's channels
// tell the band's look and the strip's column, and leave room for the back end to mark rigs and cameras.
struct Channels {
  Index first, count;
};
constexpr Channels kLook{0, 24}, kColumn{24, 4}, kRole{28, 1}, kCamera{29, 2};
constexpr Index kPartWidth = 32;

// From [..., count], or [..., bands, count] with `per_band`, to tokens [..., width] that are 0 elsewhere.
Tensor placed(const Tensor& values, Channels channels, bool per_band = false) {
  const Tensor source = per_band ? values : values.unsqueeze(-2);
  std::vector<Index> shape = source.sizes().vec();
  shape.end()[-2] = kBands;
  shape.back() = kPartWidth;
  const Tensor parts = source.new_zeros(shape);
  parts.narrow(-1, channels.first, channels.count).copy_(source);
  return parts.flatten(-2);
}

Tensor ones_at(Channels channels) { return placed(at::ones({channels.count}), channels); }

// Points on a circle of a radius that weighs well against the looks.
Tensor circle(const Tensor& angles_rad) { return 1.5 * at::stack({angles_rad.cos(), angles_rad.sin()}, 1); }

// [strips, width]: half a turn across the view, and two turns to tell neighbours apart.
Tensor column_codes() {
  const Tensor angles_rad =
      (at::arange(kStrips, at::kFloat) - (kStrips - 1) / 2.0) * (std::numbers::pi / kStrips);
  return placed(at::cat({circle(angles_rad), circle(4 * angles_rad)}, 1), kColumn);
}

// [views, strips, bands, the encoder's width].
Tensor pooled(const Dinov2& encoder, const Tensor& images) {
  Tensor x = encoder.embed(normalise_colours(images));
  for (const Block& block : encoder.blocks()) x = block(x);
  const Tensor patches = at::layer_norm(x.slice(1, encoder.first_patch()), {encoder.width()});
  return patches.view({images.size(0), kBands, -1, kStrips, encoder.width()}).mean(2).transpose(1, 2);
}

// What a whole band has in common, such as sky or road, cannot tell its strips apart.
Tensor peculiar(const Tensor& strips, const Tensor& usual) {
  const Tensor unusual = strips - usual;
  return unusual - unusual.mean(1, true);
}

// Each projection only weighs the channels.
void set_attention(NamedTensors& tensors, const std::string& name, const Tensor& query_gains,
                   const Tensor& key_gains, const Tensor& value_gains) {
  tensors.at(name + ".in_proj_weight") = at::cat({query_gains.diag(), key_gains.diag(), value_gains.diag()});
}

// Every head reads the shifts of all bands: half of them the query's, and half, negated, the snapshot's. What
// motion did adds up, and what poor matches did cancels.
void prime_pose_head(NamedTensors& back_end) {
  const Tensor role = ones_at(kRole), column = ones_at(kColumn);
  const Tensor signs = (1 - 2 * (at::arange(kBands) % 2)).repeat_interleave(kPartWidth);
  const Tensor shifts = column.diag().index_select(0, column.nonzero().flatten());
  const Tensor values = 3 * signs.unsqueeze(1) * shifts.repeat({kPartWidth / kColumn.count, 1});
  back_end.at("pose_head.pose_queries").sub_(2 * role);
  back_end.at("pose_head.cross_attn.in_proj_weight") = at::cat({role.diag(), (signs * role).diag(), values});
  Tensor& output = back_end.at("pose_head.cross_attn.out_proj.weight");
  output = output.slice(1, 0, kPartWidth).repeat({1, kBands});
  // Steps of a degree would drown in the noise of larger ones.
  for (const char* last : {"pose_head.rotation_head.weight", "pose_head.translation_head.weight"})
    back_end.at(last).mul_(0.01);
}

class Strips : public RigFrontEnd {
 public:
  Strips(const Weights& weights, Dinov2Shape seeded)
      : encoder_(weights / "dinov2", {seeded}),
        usual_(weights.get("strips.mean", {kStrips, kBands, encoder_.width()}, kBiasSpread)),
        whitening_(weights.get("strips.whitening", {encoder_.width(), kLook.count})) {}

  Index width() const override { return kBands * kPartWidth; }
  Index tokens_per_view() const override { return kStrips; }

  Tensor encode(const Tensor& images) const override {
    const Tensor looks = unit_length(peculiar(pooled(encoder_, images), usual_).matmul(whitening_));
    return placed(looks * std::sqrt(kLook.count), kLook, /*per_band=*/true);
  }
  Tensor codes(const RigCalibration& /*calibration*/) const override {
    return column_codes().to(usual_.device());
  }
  Tensor fuse(const Tensor& encoded, const Tensor& codes) const override { return encoded + codes; }

  // Random signs keep how alike two looks are, and nothing else. So the back end cannot learn the training
  // drives by heart, and has to compare.
  Tensor varied(const Tensor& features, std::uint64_t seed) const override {
    std::vector<Index> shape(features.dim(), 1);
    shape.front() = features.size(0);
    shape.back() = width();
    const Tensor signs = 1 - 2 * ones_at(kLook) * (seeded_tensor("signs", shape, {}, seed) > 0);
    return features * signs.to(features.options());
  }

  // From random weights, finding out that strips should be matched takes more steps than a CPU has time for.
  // So each latent starts by copying its strip. The bridge's first layer looks for it in the same camera of
  // the other rig, and subtracts the column where it is found.
  void prime(NamedTensors& back_end) const override {
    for (auto& [name, tensor] : back_end) {
      if (!name.starts_with("pose_head.") && ends_branch(name)) tensor.zero_();
    }
    const Tensor all = at::ones({width()}), column = ones_at(kColumn), role = ones_at(kRole);
    back_end.at("resampler.latents") = 0.3 * column_codes();
    set_attention(back_end, "resampler.layers.0.cross_attn", 5 * column, 5 * column, all);
    back_end.at("resampler.layers.0.cross_attn.out_proj.weight") = all.diag();

    const Index cameras = back_end.at("bridge.frame_embed").size(0);
    const Tensor around =
        at::arange(cameras, at::kFloat) * (2 * std::numbers::pi / static_cast<double>(cameras));
    const Tensor alike = ones_at(kLook) + 0.7 * column + 2.5 * ones_at(kCamera);
    back_end.at("bridge.frame_embed") = placed(circle(around), kCamera).unsqueeze(1);
    back_end.at("bridge.group_embed") = at::stack({2 * role, -2 * role}).unsqueeze(1);
    set_attention(back_end, "bridge.merged_layers.0.self_attn", alike + 3 * role, alike - 3 * role, all);
    back_end.at("bridge.merged_layers.0.self_attn.out_proj.weight") = (-1.3 * column).diag();

    prime_pose_head(back_end);
  }

 private:
  Dinov2 encoder_;
  Tensor usual_, whitening_;
};

// Of a tensor of DINOv2, the block that it belongs to, or 0.
Index block_of(const std::string& name) {
  for (const std::string_view start : {"blocks.", "encoder.layer."})
    if (name.starts_with(start)) return std::strtol(name.c_str() + start.size(), nullptr, 10);
  return 0;
}

}  // namespace

std::unique_ptr<RigFrontEnd> build_strips(const Weights& weights, std::string_view size) {
  Dinov2Shape seeded = dinov2_shape(size);
  seeded.depth = std::min(seeded.depth, kBlocks);
  return std::make_unique<Strips>(weights, seeded);
}

Checkpoint fit_strips(const Weights& dinov2, const Tensor& images) {
  static_cast<void>(Dinov2(dinov2));  // takes the tensors, and checks them
  Checkpoint fitted;
  for (const auto& [name, tensor] : dinov2.checkpoint().tensors)
    if (block_of(name) < kBlocks) fitted.tensors["dinov2." + name] = tensor;

  const Dinov2 encoder(Weights(fitted, dinov2.origin(), dinov2.compute()) / "dinov2");
  std::vector<Tensor> parts;
  for (const Tensor& some : images.split(4))
    parts.push_back(pooled(encoder, some.to(dinov2.compute().device)).cpu());
  const Tensor strips = at::cat(parts), usual = strips.mean(0);
  const auto [variances, axes] = at::linalg_eigh(peculiar(strips, usual).flatten(0, 2).t().cov());
  fitted.tensors["strips.mean"] = usual;
  fitted.tensors["strips.whitening"] = (axes / variances.clamp_min(1e-6).sqrt()).slice(1, -kLook.count);
  return fitted;
}

}  // namespace anyrig::nn
