#include "nn/models/magma.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

constexpr double kDecoderEpsilon = 1e-6;

MagmaShape read_shape(const Weights& weights, const MagmaShape& seeded) {
  const MagmaShape published;
  const Weights fusion = weights / "fusion";
  const MagmaShape shape{
      .width = weights.size("dec_norm.weight", 0, seeded.width),
      .heads = weights.setting("heads", published.heads, seeded.heads),
      .depth = weights.count("mv_dec_blocks1", seeded.depth),
      .hidden = weights.size("mv_dec_blocks1.0.mlp.fc1.weight", 0, seeded.hidden),
      .grid = weights.setting("grid", published.grid, seeded.grid),
      .patch = weights.size("ponit_embedder.weight", -1, seeded.patch),  // so spelt
      .visual_width = fusion.size("visual_adapter.net.0.weight", 0, seeded.visual_width),
      .place_width = fusion.has("spatial_adapter", seeded.place_width > 0)
                         ? fusion.size("spatial_adapter.net.0.weight", 0, seeded.place_width)
                         : 0,
      .pose_tokens = fusion.size("pose_pos_embed", 1, seeded.pose_tokens),
      .camera_width = weights.size("pose_head.in_proj.weight", 0, seeded.camera_width),
      .camera_depth = weights.count("pose_head.camera_head.trunk", seeded.camera_depth),
      .rope_base = weights.setting("rope_base", published.rope_base, seeded.rope_base),
      .views = weights.setting("views", published.views, seeded.views)};
  if (std::min({shape.heads, shape.grid, shape.rope_base, shape.views}) < 1 || shape.grid > 64)
    throw Error(weights.origin() +
                ": heads, grid, rope_base and views must be positive, and grid at most 64");
  return shape;
}

}  // namespace

Magma::Adapter::Adapter(const Weights& weights, Index in, Index out)
    : norm(weights / "net.0", in), mlp{{weights / "net.1", in, out}, {weights / "net.3", out, out}} {}

Magma::Magma(const Weights& weights, const MagmaShape& seeded)
    : shape_(read_shape(weights, seeded)),
      compute_(weights.compute()),
      point_patches_(weights.in_fp32() / "ponit_embedder", shape_.width, shape_.patch),
      geometry_(weights / "fusion.geometry_adapter", shape_.width, shape_.width),
      visual_(weights / "fusion.visual_adapter", shape_.visual_width, shape_.width),
      pose_(weights / "fusion.pose_adapter", shape_.visual_width, shape_.width),
      pose_positions_(weights.get("fusion.pose_pos_embed", {1, shape_.pose_tokens, shape_.width})),
      rope_(Rope::planar(grid_positions({shape_.grid, shape_.grid}, shape_.pose_tokens, compute_.device, 0),
                         shape_.width / shape_.heads, static_cast<double>(shape_.rope_base))),
      references_(read_decoder(weights, 1)),
      newcomers_(read_decoder(weights, 2)),
      final_norm_(weights / "dec_norm", shape_.width, kDecoderEpsilon),
      camera_projection_(weights / "pose_head.in_proj", shape_.width, shape_.camera_width),
      camera_head_(weights / "pose_head.camera_head", shape_.camera_width, shape_.camera_depth) {
  if (shape_.place_width > 0) {
    const Weights reader = weights / "fusion.cross_attn";
    fusion_ = Fusion{{weights / "fusion.spatial_adapter", shape_.place_width, shape_.width},
                     {reader / "norm_q", shape_.width},
                     {reader / "norm_kv", shape_.width},
                     {reader / "attn", {shape_.width, shape_.heads, kInProjNames, /*cross=*/true}}};
  }
  // Remains of the network that it was derived from.
  for (const char* unused : {"enc_blocks", "enc_norm.", "patch_embed.", "decoder_embed.", "void_pe_token"})
    weights.ignore(unused);
  weights.ignore("eyes.");  // see magma_eyes.hpp
}

Magma::Decoder Magma::read_decoder(const Weights& weights, Index number) const {
  const Index width = shape_.width, outputs = 4 * shape_.patch * shape_.patch;
  const Weights head = weights.in_fp32() / c10::str("downstream_head", number, ".proj");
  const Tensor token =
      at::arange(shape_.pose_tokens + shape_.grid * shape_.grid, compute_.device).unsqueeze(1);
  Decoder decoder{.points = {head.get("weight", {outputs, width}, matrix_spread(9 * width)),
                             head.get("bias", {outputs}, kBiasSpread), head.compute()},
                  .informed = (token >= (number == 1 ? shape_.pose_tokens : 0)).to(at::kFloat)};
  for (Index i = 0; i < shape_.depth; ++i) {
    const Weights layer = weights / c10::str("mv_dec_blocks", number) / i;
    const auto norm = [&](const char* name) { return LayerNorm(layer / name, width, kDecoderEpsilon); };
    decoder.layers.push_back(
        {norm("norm1"), norm("norm2"), norm("norm_y"), norm("norm3"),
         Attention(layer / "attn", {width, shape_.heads}),
         Attention(layer / "cross_attn",
                   {width, shape_.heads, {.separate = {"projq", "projk", "projv"}}, true}),
         Mlp{{layer / "mlp.fc1", width, shape_.hidden}, {layer / "mlp.fc2", shape_.hidden, width}}});
  }
  return decoder;
}

// [batch · views, pose tokens + patches, width].
Tensor Magma::appearance(const MagmaTokens& tokens) const {
  const auto by_view = [&](const Tensor& x) { return x.to(compute_.device).flatten(0, 1); };
  Tensor patches = visual_(by_view(tokens.visual));
  if (fusion_) {
    const Attention& attention = fusion_->attention;
    const Tensor places = fusion_->key_norm(fusion_->adapter(by_view(tokens.place)));
    patches = patches +
              attention.attend(attention.queries(fusion_->query_norm(patches)), attention.key_values(places));
  }
  return at::cat({pose_(by_view(tokens.pose)) + pose_positions_, patches}, 1);
}

// Both sides are [batch, views, tokens, width].
Tensor Magma::step(const Decoder& decoder, Index layer, const Tensor& own, const Tensor& other) const {
  const auto& [self_norm, query_norm, key_norm, mlp_norm, self, cross, mlp] = decoder.layers[layer];
  const c10::ScalarType precision = compute_.precision;
  Tensor x = own + self(self_norm(own.flatten(0, 1), precision), {rope_}).view(own.sizes());

  // Each view of the other side is asked alone, and every channel keeps the largest answer.
  const Tensor queries = cross.queries(query_norm(x.flatten(1, 2), precision), rope_);
  Tensor strongest;
  for (const Tensor& view : other.unbind(1)) {
    const Tensor answer = cross.attend(queries, cross.key_values(key_norm(view, precision), rope_));
    strongest = strongest.defined() ? strongest.maximum(answer) : answer;
  }
  x = x.addcmul(strongest.view(own.sizes()), decoder.informed);
  return x + mlp(mlp_norm(x, precision));
}

Magma::Answer Magma::operator()(const Tensor& points, const MagmaTokens& tokens, Index references) const {
  const Index views = points.size(1), poses = shape_.pose_tokens;
  if (references < 1 || references >= views) throw Error("MAGMA needs a reference view and a new one");
  const auto by_side = [&](const Tensor& x) {
    return x.unflatten(0, {-1, views}).split_with_sizes({references, views - references}, 1);
  };
  const Tensor shapes = point_patches_(points.to(compute_.device).flatten(0, 1));
  const std::vector<Tensor> geometry =
      by_side(at::constant_pad_nd(shapes + geometry_(shapes), {0, 0, poses, 0}));
  std::vector<Tensor> sides = by_side(appearance(tokens));
  for (Index i = 0; i < shape_.depth; ++i) {
    const Tensor known = sides[0] + geometry[0], unplaced = sides[1] + geometry[1];
    sides = {step(references_, i, known, unplaced), step(newcomers_, i, unplaced, known)};
  }
  const Tensor x = final_norm_(at::cat(sides, 1)), patches = x.slice(2, poses);

  const Tensor cells = at::cat(
      {references_.points(patches.slice(1, 0, references)), newcomers_.points(patches.slice(1, references))},
      1);
  const Tensor maps =
      unfold_patches(cells.flatten(0, 1), {shape_.grid, shape_.grid}, shape_.patch).unflatten(0, {-1, views});
  const Tensor squashed = maps.slice(2, 0, 3), length = (squashed.square().sum(2, true) + 1e-16).sqrt();
  return {squashed * (length.expm1() / length), maps.select(2, 3).exp() + 1,
          camera_head_(camera_projection_(x.slice(2, 0, poses)))};
}

NamedTensors Magma::evaluate(const Tensor& images) {
  const Index views = images.size(0), patches = shape_.grid * shape_.grid;
  if (size_of(images) != input_size({}))
    throw Error(c10::str("this MAGMA takes point maps of side ", side()));
  const Answer answer = (*this)(images.unsqueeze(0),
                                {seeded_tensor("visual", {1, views, patches, shape_.visual_width}),
                                 seeded_tensor("place", {1, views, patches, shape_.place_width}),
                                 seeded_tensor("pose", {1, views, shape_.pose_tokens, shape_.visual_width})},
                                views / 2);
  return {{"points", answer.points[0].cpu()},
          {"confidence", answer.confidence[0].cpu()},
          {"cameras", answer.cameras[0].cpu()}};
}

ScaledPoints scale_for_magma(const Tensor& points, Index references) {
  const auto mean_distance = [](const Tensor& maps, at::IntArrayRef axes) {
    const Tensor distances = maps.square().sum(2, true).sqrt();
    return (distances.sum(axes, true) / (distances > 0).sum(axes, true).clamp_min(1)).clamp_min(1e-8);
  };
  const Tensor known = points.slice(1, 0, references), unplaced = points.slice(1, references);
  const Tensor unit = mean_distance(known, {1, 3, 4});
  return {at::cat({known / unit, unplaced / mean_distance(unplaced, {3, 4})}, 1), unit};
}

std::unique_ptr<Network> build_magma(const Weights& weights, std::string_view size) {
  // It fits the tiny VGGT-Ω and the tiny SALAD.
  constexpr MagmaShape kTiny{.width = 64,
                             .heads = 2,
                             .depth = 2,
                             .hidden = 256,
                             .grid = 4,
                             .patch = 4,
                             .visual_width = 128,
                             .place_width = 128,
                             .camera_width = 64};
  return std::make_unique<Magma>(weights, size == "tiny" ? kTiny : MagmaShape{});
}

}  // namespace anyrig::nn
