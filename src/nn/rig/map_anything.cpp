#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/pixel_unshuffle.h>
#include <ATen/ops/stack.h>

#include "nn/blocks/dinov2.hpp"
#include "nn/error.hpp"
#include "nn/rig/front_end.hpp"

namespace anyrig::nn {
namespace {

constexpr double kNormEpsilon = 1e-6;
constexpr Index kCellChannels = 3 * Dinov2::kPatch * Dinov2::kPatch;

// Unit bearings [views, 3, 224, 224], each in its own camera's frame.
Tensor rays_of(const Tensor& intrinsics) {
  const std::vector<Tensor> k = intrinsics.view({-1, 4, 1, 1}).unbind(1);
  const Tensor pixels = at::arange(kViewSide, at::kFloat);
  const Tensor x = ((pixels - k[2]) / k[0]).expand({-1, kViewSide, -1});
  const Tensor y = ((pixels.unsqueeze(1) - k[3]) / k[1]).expand_as(x);
  return unit_length(at::stack({x, y, x.new_ones(x.sizes())}, 1), 1);
}

// From [views, 3, 3] to (x, y, z, w) with w ≥ 0. Each row of 4 q qᵀ is a multiple of q; the longest is best.
Tensor quaternions_of(const Tensor& rotations) {
  const Tensor trace = rotations.diagonal(0, 1, 2).sum(1, true);
  const Tensor twisted = rotations - rotations.mT(), block = rotations + rotations.mT();
  block.diagonal(0, 1, 2).add_(1 - trace);
  const Tensor axis = twisted.roll({-2, -1}, {1, 2}).diagonal(0, 1, 2);
  const Tensor rows =
      at::cat({at::cat({block, axis.unsqueeze(2)}, 2), at::cat({axis, 1 + trace}, 1).unsqueeze(1)}, 1);
  const Tensor q =
      unit_length(rows.take_along_dim(rows.diagonal(0, 1, 2).argmax(1).view({-1, 1, 1}), 1).squeeze(1));
  return q.where(q.slice(1, 3) >= 0, -q);
}

class RayEncoder {
 public:
  RayEncoder(const Weights& weights, Index width, Index seeded_middle)
      : first_(weights / "conv_in", kCellChannels, kCellChannels),
        last_(weights / "encoder.2", width, width, {.kernel = 1}),
        norm_(weights / "norm_layer", width, kNormEpsilon) {
    const Index middle = weights.size("encoder.0.conv1.weight", 0, seeded_middle);
    add_unit(weights / "encoder.0", kCellChannels, middle);
    add_unit(weights / "encoder.1", middle, width);
  }

  Tensor operator()(const Tensor& rays) const {
    Tensor x = first_(at::pixel_unshuffle(rays, Dinov2::kPatch));
    for (const Unit& unit : units_)
      x = at::gelu(unit.second(unit.first(x, Activation::kGelu)) + unit.shortcut(x));
    return norm_(last_(x).flatten(2).mT());
  }

 private:
  struct Unit {
    Convolution first, second, shortcut;
  };

  void add_unit(const Weights& weights, Index in, Index out) {
    units_.push_back({{weights / "conv1", in, out},
                      {weights / "conv2", out, out},
                      {weights / "shortcut", in, out, {.kernel = 1}}});
  }

  Convolution first_, last_;
  LayerNorm norm_;
  std::vector<Unit> units_;
};

// For a few numbers that hold for a whole view.
class NumberEncoder {
 public:
  NumberEncoder(const Weights& weights, Index numbers, Index width)
      : hidden_{{weights / "encoder.0.0.0.0", numbers, 128},
                {weights / "encoder.0.0.1", 128, 256},
                {weights / "encoder.0.1", 256, 512}},
        last_(weights / "encoder.1", 512, width),
        norm_(weights / "norm_layer", width, kNormEpsilon) {}

  Tensor operator()(Tensor x) const {
    for (const Linear& layer : hidden_) x = layer(x, Activation::kGelu);
    return norm_(last_(x)).unsqueeze(1);
  }

 private:
  std::vector<Linear> hidden_;
  Linear last_;
  LayerNorm norm_;
};

class MapAnything : public RigFrontEnd {
 public:
  MapAnything(const Weights& weights, bool is_tiny)
      : device_(weights.compute().device),
        encoder_(weights / "encoder.model", {dinov2_shape(is_tiny ? "tiny" : "large")}),
        width_(weights.size("info_sharing.norm.weight", 0, is_tiny ? 64 : 768)),
        rays_(weights.in_fp32() / "ray_dirs_encoder", encoder_.width(), width_),
        rotations_(weights.in_fp32() / "cam_rot_encoder", 4, encoder_.width()),
        positions_(weights.in_fp32() / "cam_trans_encoder", 3, encoder_.width()),
        scale_(weights.in_fp32() / "cam_trans_scale_encoder", 1, encoder_.width()),
        fusion_norm_(weights / "fusion_norm_layer", encoder_.width(), kNormEpsilon),
        projection_(weights / "info_sharing.proj_embed", encoder_.width(), width_),
        scale_token_(
            projection_(weights.get("scale_token", {encoder_.width()}).view({1, 1, -1})).to(at::kFloat)),
        first_view_mark_(weights.get("info_sharing.view_pos_table", {1, width_})),
        final_norm_(weights / "info_sharing.norm", width_, kNormEpsilon) {
    const char* blocks = "info_sharing.self_attention_blocks";
    blocks_ = read_blocks(weights / blocks, weights.count(blocks, is_tiny ? 4 : 24),
                          {.attention = {width_, width_ / Dinov2::kHeadWidth}, .layer_scale = false});
    for (const char* idle : {"depth_", "dpt_", "dense_head.", "scale_head.", "pose_head."})
      weights.ignore(idle);
  }

  Index width() const override { return width_; }
  Index tokens_per_view() const override { return (Size{kViewSide, kViewSide} / Dinov2::kPatch).area(); }

  // StreamRig was trained without ImageNet's normalisation, which MapAnything itself has.
  Tensor encode(const Tensor& images) const override {
    return encoder_(images).slice(1, encoder_.first_patch());
  }

  Tensor codes(const RigCalibration& calibration) const override {
    const Tensor poses = calibration.first_from_view.slice(1, 0, 3);
    const Tensor positions = poses.select(2, 3), distances = positions.norm(2, 1);
    const Tensor spacing = (distances.sum() / (distances.count_nonzero() + 1e-8)).clamp_min(1e-8);
    return rays_(rays_of(calibration.intrinsics).to(device_)) +
           rotations_(quaternions_of(poses.slice(2, 0, 3)).to(device_)) +
           positions_((positions / spacing).to(device_)) +
           scale_((spacing + 1e-8).log().view({1, 1}).to(device_));
  }

  Tensor fuse(const Tensor& encoded, const Tensor& codes) const override {
    const Tensor views = projection_(fusion_norm_(encoded + codes)).to(at::kFloat);
    views[0].add_(first_view_mark_);
    // Every other layer works within each view, and passes the scale token by.
    const auto views_in = [&](const Tensor& x) { return x.slice(1, 0, -1).view(views.sizes()); };
    Tensor x = at::cat({views.view({1, -1, width_}), scale_token_}, 1);
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (i % 2 == 0) {
        x = blocks_[i](x);
      } else {
        views_in(x).copy_(blocks_[i](views_in(x)));
      }
    }
    return final_norm_(views_in(x));
  }

 private:
  c10::Device device_;
  Dinov2 encoder_;
  Index width_;
  RayEncoder rays_;
  NumberEncoder rotations_, positions_, scale_;
  LayerNorm fusion_norm_;
  Linear projection_;
  Tensor scale_token_, first_view_mark_;
  LayerNorm final_norm_;
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<RigFrontEnd> build_map_anything(const Weights& weights, std::string_view size) {
  if (!weights.has("info_sharing.proj_embed", true)) {
    throw Error(weights.origin() +
                ": the front end is not MapAnything V1; use facebook/map-anything-v1, not today's "
                "facebook/map-anything");
  }
  return std::make_unique<MapAnything>(weights, size == "tiny");
}

}  // namespace anyrig::nn
