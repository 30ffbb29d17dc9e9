#include "nn/models/depth_anything.hpp"

#include <ATen/ops/cat.h>

#include "nn/blocks/cameras.hpp"
#include "nn/blocks/dinov2.hpp"
#include "nn/blocks/dpt.hpp"
#include "nn/error.hpp"
#include "nn/replay.hpp"

namespace anyrig::nn {
namespace {

// The first third of the blocks see one image alone. In the rest, every other block attends across views.
struct Layout {
  Index first_joint = 0;
  std::array<Index, 4> taps{};
};

Layout layout_of(const Weights& backbone, Index seeded_depth) {
  const Index depth = backbone.count("blocks", seeded_depth);
  if (depth == 12) return {4, {5, 7, 9, 11}};
  if (depth == 24) return {8, {11, 15, 19, 23}};
  throw Error(c10::str(backbone.origin(), ": Depth Anything 3 with ", depth,
                       " blocks is not supported; use its Small, Base or Large"));
}

DptShape head_shape(std::string_view size) {
  if (size == "tiny") return {16, {8, 16, 24, 32}};
  if (size == "small") return {64, {48, 96, 192, 384}};
  return size == "base" ? DptShape{128, {96, 192, 384, 768}} : DptShape{};
}

// From a view's camera token to its nine numbers.
class CameraHead {
 public:
  CameraHead(const Weights& weights, Index width)
      : first_(weights / "backbone.0", width, width),
        second_(weights / "backbone.2", width, width),
        translation_(weights / "fc_t", width, 3),
        rotation_(weights / "fc_qvec", width, 4),
        // Seeded fields of view come out near one radian.
        angles_(weights.get("fc_fov.0.weight", {2, width}, matrix_spread(400 * width)),
                weights.get("fc_fov.0.bias", {2}, {1, 0.1}), weights.compute()) {}

  Tensor operator()(const Tensor& tokens) const {
    const Tensor x = second_(first_(tokens, Activation::kRelu), Activation::kRelu);
    return at::cat({translation_(x), rotation_(x), angles_(x, Activation::kRelu)}, -1);
  }

 private:
  Linear first_, second_, translation_, rotation_, angles_;
};

class DepthAnything final : public GeometryModel {
 public:
  DepthAnything(const Weights& weights, const Weights& backbone, const Dinov2Shape& shape,
                const DptShape& head)
      : device_(weights.compute().device),
        layout_(layout_of(backbone, shape.depth)),
        backbone_(backbone, {.seeded = shape, .final_epsilon = 1e-5, .qk_norm_from = layout_.first_joint}),
        camera_tokens_(backbone.get("camera_token", {1, 2, backbone_.width()})[0]),
        depth_head_(weights / "head", {.token_width = 2 * backbone_.width(), .seeded = head}),
        camera_head_(weights.in_fp32() / "cam_dec", 2 * backbone_.width()) {
    weights.ignore("cam_enc.");            // takes known poses
    weights.ignore("head.scratch.*_aux");  // predicts rays, a slower way to the cameras
  }

  Size input_size(Size original) const override {
    constexpr double kLongerSide = 504;
    const auto longer = static_cast<double>(std::max(original.width, original.height));
    return whole_patches(original, kLongerSide / longer, Dinov2::kPatch);
  }

  Encoding encode(const Tensor& image) override {
    const auto encode_alone = [&](const Replay::Tensors& inputs) {
      Tensor x = backbone_.embed(normalise_colours(inputs[0].unsqueeze(0)));
      for (Index i = 0; i < layout_.first_joint; ++i) x = backbone_.blocks()[i](x);
      return std::vector{x[0].slice(0, 1)};
    };
    return {encoder_replay_({image.to(device_)}, size_of(image), encode_alone)[0], size_of(image)};
  }

  WindowGeometry infer(std::span<const Encoding> views) override {
    const Tensor patches = stack_tokens(views);
    const Size image = views.front().image;
    const std::vector<Tensor> results = window_replay_(
        {patches}, image, [&](const Replay::Tensors& inputs) { return predict(inputs[0], image); });
    const Tensor nine = results[0].cpu(), maps = results[1].cpu();
    return {transform_of_nine(nine), intrinsics_of_nine(nine, image), maps.select(1, 0).contiguous(),
            maps.select(1, 1) + 1};
  }

 private:
  // The cameras' nine numbers, and the exponentials of the dense head's two maps.
  std::vector<Tensor> predict(const Tensor& patches, Size image) const {
    const Size grid = image / Dinov2::kPatch;
    const Tensor positions = grid_positions(grid, 1, device_);
    const AttentionContext within{Rope::planar(positions, Dinov2::kHeadWidth)};
    const AttentionContext across{Rope::planar(positions.clamp_max(1), Dinov2::kHeadWidth)};

    const Tensor cameras =
        at::cat({camera_tokens_.slice(0, 0, 1), camera_tokens_[1].expand({patches.size(0) - 1, -1})});
    Tensor x = at::cat({cameras.unsqueeze(1), patches}, 1), local;
    std::array<Tensor, 4> taps;
    for (Index i = layout_.first_joint, tap = 0; tap < 4; i += 2) {
      local = backbone_.blocks()[i](x, within);
      x = across_views(backbone_.blocks()[i + 1], local, across);
      if (i + 1 == layout_.taps[tap])
        taps[tap++] = at::cat({local, backbone_.final_norm()(x)}, -1).slice(1, 1);
    }
    return {camera_head_(at::cat({local.select(1, 0), x.select(1, 0)}, -1)),
            depth_head_(taps, grid, image).exp()};
  }

  c10::Device device_;
  Layout layout_;
  Dinov2 backbone_;
  Tensor camera_tokens_;  // the reference view's, and the others'
  Dpt depth_head_;
  CameraHead camera_head_;
  Replay encoder_replay_, window_replay_;
};

}  // namespace

std::unique_ptr<Network> build_depth_anything(const Weights& weights, std::string_view size) {
  Dinov2Shape shape = dinov2_shape(size);
  shape.depth = std::max<Index>(shape.depth, 12);
  return std::make_unique<DepthAnything>(weights / "model", weights / "model.backbone.pretrained", shape,
                                         head_shape(size));
}

}  // namespace anyrig::nn
