#include "nn/models/magma_eyes.hpp"

#include <ATen/ops/_upsample_bilinear2d_aa.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_eigh.h>

#include "nn/blocks/dinov2.hpp"
#include "nn/catalogue.hpp"
#include "nn/models/vggt.hpp"

namespace anyrig::nn {
namespace {

// Later blocks say what a patch shows, and no longer which one it is.
constexpr Index kOwnBlocks = 5;

Tensor shrink(const Tensor& maps, Index side) {
  return at::_upsample_bilinear2d_aa(maps, {side, side}, false);
}

// Resamples a square of tokens [views, patches, width].
Tensor regrid(const Tensor& tokens, Index from, Index to) {
  return shrink(as_map(tokens, {from, from}), to).flatten(2).transpose(1, 2);
}

class PublishedEyes final : public MagmaEyes {
 public:
  PublishedEyes(const Weights& omega, const Weights& salad, const MagmaShape& magma)
      : device_(salad.compute().device),
        grid_(magma.grid),
        omega_(load_as<VggtOmega>(omega, "the VGGT-Omega that MAGMA needs")),
        places_(salad / "backbone.model") {
    const auto check = [](const Weights& weights, Index actual, Index needed, const char* what) {
      if (actual == needed) return;
      throw Error(
          c10::str(weights.origin(), " gives ", what, " of ", actual, ", but this MAGMA needs ", needed));
    };
    check(omega, 2 * omega.size("aggregator.camera_token", -1, 0), magma.visual_width, "a token width");
    check(omega, 1 + omega.size("aggregator.register_token", 2, 0), magma.pose_tokens, "a pose token count");
    check(salad, places_.width(), magma.place_width, "a token width");
  }

  Index side() const override { return kOmegaPatch * in_proportion(26); }

  Sight look(const Tensor& images) override {
    constexpr double kLeastConfidence = 1.5;
    std::vector<Encoding> views;
    for (const Tensor& image : images.unbind()) views.push_back(omega_->encode(image));
    const auto [geometry, special, patches] = omega_->infer_with_tokens(views);
    const Index place_grid = in_proportion(23);
    const Tensor places = places_(normalise_colours(shrink(images.to(device_), Dinov2::kPatch * place_grid)));
    return {{regrid(patches, side() / kOmegaPatch, grid_),
             regrid(places.slice(1, places_.first_patch()), place_grid, grid_), special},
            geometry.depth * (geometry.confidence > kLeastConfidence)};
  }

 private:
  static constexpr Index kOmegaPatch = 16;

  // A backbone's patches along a side, given those for the published grid.
  Index in_proportion(Index published) const { return published * grid_ / MagmaShape{}.grid; }

  c10::Device device_;
  Index grid_;
  std::unique_ptr<VggtOmega> omega_;
  Dinov2 places_;
};

// The class token and the patches'.
Tensor plain_tokens(const Dinov2& encoder, const Tensor& images) {
  const Tensor tokens = encoder(normalise_colours(images));
  return at::cat({tokens.slice(1, 0, 1), tokens.slice(1, encoder.first_patch())}, 1);
}

class OwnEyes final : public MagmaEyes {
 public:
  OwnEyes(const Weights& weights, const MagmaShape& magma)
      : side_(own_eyes_side(magma)),
        encoder_(weights / "encoder"),
        mean_(weights.get("mean", {1 + magma.grid * magma.grid, encoder_.width()})),
        whitening_(weights.in_fp32() / "whitening", encoder_.width(), magma.visual_width,
                   /*has_bias=*/false) {}

  Index side() const override { return side_; }

  Sight look(const Tensor& images) override {
    const Tensor tokens = whitening_(plain_tokens(encoder_, images.to(mean_.device())) - mean_);
    return {{.visual = tokens.slice(1, 1), .pose = tokens.slice(1, 0, 1)}};
  }

 private:
  Index side_;
  Dinov2 encoder_;
  Tensor mean_;  // for each position: tokens say more about where they are than about what they show
  Linear whitening_;
};

bool is_late_block(const std::string& name) {
  for (const std::string_view blocks : {"blocks.", "encoder.layer."})
    if (name.starts_with(blocks)) return std::strtol(name.c_str() + blocks.size(), nullptr, 10) >= kOwnBlocks;
  return false;
}

}  // namespace

std::unique_ptr<MagmaEyes> published_eyes(const Weights& omega, const Weights& salad,
                                          const MagmaShape& magma) {
  return std::make_unique<PublishedEyes>(omega, salad, magma);
}

std::unique_ptr<MagmaEyes> own_eyes(const Weights& eyes, const MagmaShape& magma) {
  return std::make_unique<OwnEyes>(eyes, magma);
}

Index own_eyes_side(const MagmaShape& magma) { return Dinov2::kPatch * magma.grid; }

Checkpoint fit_own_eyes(const Checkpoint& dinov2, const std::string& origin, const Compute& compute,
                        std::span<const Tensor> images, const MagmaShape& magma) {
  if (architecture_of(Weights(dinov2, origin)).name != "dinov2")
    throw Error(origin + " is not a DINOv2; give --encoder dinov2-small, or another size of it");
  Checkpoint eyes;
  for (const auto& [name, tensor] : dinov2.tensors)
    if (!is_late_block(name)) eyes.tensors["encoder." + name] = tensor;
  const Dinov2 encoder(Weights(eyes, origin, compute) / "encoder");
  if (encoder.width() < magma.visual_width)
    throw Error(c10::str(origin, " has tokens narrower than ", magma.visual_width, "; give a larger DINOv2"));

  std::vector<Tensor> sample;
  for (const Tensor& image : images)
    sample.push_back(plain_tokens(encoder, image.to(compute.device).unsqueeze(0)).cpu());
  const Tensor tokens = at::cat(sample), mean = tokens.mean(0);
  const Tensor centred = (tokens - mean).slice(1, 1).flatten(0, 1);
  const auto [variances, axes] = at::linalg_eigh(centred.t().mm(centred) / centred.size(0));
  eyes.tensors["mean"] = mean;
  eyes.tensors["whitening.weight"] =
      (axes / variances.clamp_min(1e-8).sqrt()).t().flip(0).slice(0, 0, magma.visual_width).contiguous();
  return eyes;
}

}  // namespace anyrig::nn
