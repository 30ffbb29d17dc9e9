#include "nn/models/vggt.hpp"

#include <cmath>

#include <ATen/ops/cat.h>

#include "nn/blocks/camera_heads.hpp"
#include "nn/blocks/cameras.hpp"
#include "nn/blocks/dinov3.hpp"
#include "nn/blocks/dpt.hpp"
#include "nn/error.hpp"
#include "nn/models/patch_encoding.hpp"

namespace anyrig::nn {
namespace {

// What to seed.
struct Shape {
  Dinov2Shape encoder{.width = 1024, .depth = 24, .registers = 4};
  Index pairs = 24;
  DptShape head;
  bool tiny = false;
};

Shape shape_of(std::string_view size) {
  if (size != "tiny") return {};
  return {{.width = 64, .depth = 2, .registers = 4}, 6, {16, {8, 16, 24, 32}}, true};
}

struct TrunkOptions {
  std::string_view across;  // the name of the blocks that attend across views
  Index seeded_registers = 0;
  bool masked_bias = false;
  std::vector<Index> special_only;  // the pairs in which only the special tokens cross views
};

// Pairs of blocks, of which the first attends within each view and the second across them.
class Trunk {
 public:
  // Both outputs of four pairs, side by side. The special tokens are those of the last.
  struct Taps {
    Tensor special;
    std::array<Tensor, 4> patches;
  };

  Trunk(const Weights& weights, Index width, Index seeded_pairs, const TrunkOptions& options)
      : special_only_(options.special_only) {
    const Index registers = weights.size("register_token", 2, options.seeded_registers);
    special_ = at::cat({weights.get("camera_token", {1, 2, 1, width})[0],
                        weights.get("register_token", {1, 2, registers, width})[0]},
                       1);
    const Index pairs = weights.count("frame_blocks", seeded_pairs);
    if (pairs < 5) throw Error(weights.origin() + ": frame_blocks holds too few blocks for four taps");
    tapped_ = {pairs * 5 / 24 - 1, pairs / 2 - 1, pairs * 3 / 4 - 1, pairs - 1};
    const BlockOptions block{.attention = {.width = width,
                                           .heads = width / Dinov2::kHeadWidth,
                                           .qk_norm = true,
                                           .masked_bias = options.masked_bias},
                             .epsilon = 1e-5};
    within_ = read_blocks(weights / "frame_blocks", pairs, block);
    across_ = read_blocks(weights / options.across, pairs, block);
  }

  Index first_patch() const { return special_.size(1); }

  Taps operator()(const Tensor& patches, const Rope& within, const Rope& across) const {
    const Tensor special =
        at::cat({special_.slice(0, 0, 1), special_[1].expand({patches.size(0) - 1, -1, -1})});
    Tensor x = at::cat({special, patches}, 1);
    Taps taps;
    for (Index i = 0, tap = 0; tap < 4; ++i) {
      const Tensor local = within_[i](x, {within});
      if (std::ranges::count(special_only_, i) == 0) {
        x = across_views(across_[i], local, {across});
      } else {
        x = at::cat(
            {across_views(across_[i], local.slice(1, 0, first_patch())), local.slice(1, first_patch())}, 1);
      }
      if (i != tapped_[tap]) continue;
      const Tensor both = at::cat({local, x}, -1);
      taps.special = both.slice(1, 0, first_patch());
      taps.patches[tap++] = both.slice(1, first_patch());
    }
    return taps;
  }

 private:
  std::vector<Index> special_only_;
  Tensor special_;  // the reference view's, and the others'
  std::array<Index, 4> tapped_{};
  std::vector<Block> within_, across_;
};

// From the nine numbers of cam_from_world, and the logarithms of depth and confidence [views, height, width].
WindowGeometry geometry_of(const Replay::Tensors& results) {
  const Tensor nine = results[0].cpu(), &depth = results[1], &confidence = results[2];
  return {invert_rigid(transform_of_nine(nine)), intrinsics_of_nine(nine, size_of(depth)),
          depth.exp().cpu().contiguous(), (confidence.exp() + 1).cpu().contiguous()};
}

class Vggt final : public GeometryModel {
 public:
  Vggt(const Weights& weights, const Shape& shape)
      : device_(weights.compute().device),
        longer_side_(weights.setting("side", 518, shape.tiny ? 112 : 518)),
        encoder_(weights / "aggregator.patch_embed", {shape.encoder}),
        trunk_(weights / "aggregator", encoder_.width(), shape.pairs,
               {.across = "global_blocks", .seeded_registers = 4}),
        camera_head_(weights.in_fp32() / "camera_head", 2 * encoder_.width()),
        depth_head_(weights / "depth_head",
                    {.token_width = 2 * encoder_.width(), .seeded = shape.head, .rectified_skip = true}) {
    weights.ignore("point_head.");  // its makers find depth more accurate
    weights.ignore("track_head.");
  }

  Size input_size(Size original) const override {
    const auto longer = static_cast<double>(std::max(original.width, original.height));
    return whole_patches(original, static_cast<double>(longer_side_) / longer, Dinov2::kPatch);
  }

  Encoding encode(const Tensor& image) override {
    return encode_patches(encoder_, encoder_replay_, image.to(device_));
  }

  WindowGeometry infer(std::span<const Encoding> views) override {
    const Tensor patches = stack_tokens(views);
    const Size image = views.front().image;
    return geometry_of(window_replay_(
        {patches}, image, [&](const Replay::Tensors& inputs) { return predict(inputs[0], image); }));
  }

 private:
  Replay::Tensors predict(const Tensor& patches, Size image) const {
    const Size grid = image / Dinov2::kPatch;
    const Rope rope = Rope::planar(grid_positions(grid, trunk_.first_patch(), device_), Dinov2::kHeadWidth);
    const Trunk::Taps taps = trunk_(patches, rope, rope);
    const Tensor maps = depth_head_(taps.patches, grid, image);
    return {camera_head_(taps.special.select(1, 0)), maps.select(1, 0), maps.select(1, 1)};
  }

  c10::Device device_;
  Index longer_side_;
  Dinov2 encoder_;
  Trunk trunk_;
  IterativeCameraHead camera_head_;
  Dpt depth_head_;
  Replay encoder_replay_, window_replay_;
};

class Omega final : public VggtOmega {
 public:
  Omega(const Weights& weights, const Shape& shape)
      : device_(weights.compute().device),
        side_(weights.setting("side", 512, shape.tiny ? 96 : 512)),
        encoder_(weights / "aggregator.patch_embed", shape.encoder),
        rope_(weights / "aggregator.rope_embed"),
        trunk_(weights / "aggregator", encoder_.width(), shape.pairs,
               {.across = "inter_frame_blocks",
                .seeded_registers = 16,
                .masked_bias = true,
                .special_only = {2, 6, 9, 14, 20}}),
        camera_head_(weights.in_fp32() / "camera_head", 2 * encoder_.width()),
        dense_head_(weights / "dense_head",
                    {.token_width = 2 * encoder_.width(), .seeded = shape.head, .outputs = 0}),
        depth_(read_cells(weights / "dense_head.proj")),
        confidence_(read_cells(weights / "dense_head.proj_conf")) {
    weights.ignore("text_alignment_head.");
  }

  Size input_size(Size original) const override {
    return whole_patches(original, static_cast<double>(side_) / std::sqrt(original.area()), Dinov3::kPatch);
  }

  Encoding encode(const Tensor& image) override {
    return encode_patches(encoder_, encoder_replay_, image.to(device_));
  }

  Result infer_with_tokens(std::span<const Encoding> views) override {
    const Tensor patches = stack_tokens(views);
    const Size image = views.front().image;
    const Replay::Tensors results = window_replay_(
        {patches}, image, [&](const Replay::Tensors& inputs) { return predict(inputs[0], image); });
    return {geometry_of(results), results[3], results[4]};
  }

 private:
  static constexpr Index kCell = 4;  // the side, in pixels, that each of the dense head's features covers

  // What geometry_of() takes, and then the tokens.
  Replay::Tensors predict(const Tensor& patches, Size image) const {
    const Size grid = image / Dinov3::kPatch;
    const Trunk::Taps taps = trunk_(patches, rope_(grid, trunk_.first_patch()), {});
    const Tensor cells = dense_head_(taps.patches, grid, image).flatten(2).transpose(1, 2);
    const auto pixels = [&](const Linear& layer) {
      return unfold_patches(layer(cells), image / kCell, kCell).squeeze(1);
    };
    return {camera_head_(taps.special.unsqueeze(0))[0], pixels(depth_), pixels(confidence_), taps.special,
            taps.patches.back()};
  }

  Linear read_cells(const Weights& weights) const {
    return Linear::from_convolution(weights.in_fp32(), dense_head_.features(), kCell * kCell);
  }

  c10::Device device_;
  Index side_;  // of a square with the input's area
  Dinov3 encoder_;
  CentredRope rope_;
  Trunk trunk_;
  TokenCameraHead camera_head_;
  Dpt dense_head_;
  Linear depth_, confidence_;
  Replay encoder_replay_, window_replay_;
};

}  // namespace

std::unique_ptr<Network> build_vggt(const Weights& weights, std::string_view size) {
  return std::make_unique<Vggt>(weights, shape_of(size));
}

std::unique_ptr<Network> build_vggt_omega(const Weights& weights, std::string_view size) {
  return std::make_unique<Omega>(weights, shape_of(size));
}

}  // namespace anyrig::nn
