#include "nn/models/places.hpp"

#include <cmath>
#include <functional>

#include <ATen/ops/adaptive_avg_pool2d.h>

#include "nn/blocks/dinov2.hpp"
#include "nn/blocks/salad.hpp"
#include "nn/replay.hpp"

namespace anyrig::nn {
namespace {

constexpr SaladShape kTinySalad{.clusters = 8, .cluster_width = 16, .class_width = 16};

class PooledDinov2 final : public PlaceModel {
 public:
  using Pool = std::function<Tensor(const Tensor& tokens, Size grid)>;

  PooledDinov2(const Weights& weights, Dinov2 encoder, Pool pool, std::optional<Size> input, double threshold)
      : device_(weights.compute().device),
        encoder_(std::move(encoder)),
        pool_(std::move(pool)),
        input_(input),
        threshold_(threshold) {}

  Size input_size(Size original) const override {
    constexpr double kPixels = 224 * 224;
    return input_.value_or(
        whole_patches(original, std::sqrt(kPixels / static_cast<double>(original.area())), Dinov2::kPatch));
  }

  double threshold() const override { return threshold_; }

  Tensor describe(const Tensor& images) override {
    const auto run = [&](const Replay::Tensors& inputs) {
      return std::vector{
          unit_length(pool_(encoder_(normalise_colours(inputs[0])), size_of(images) / Dinov2::kPatch))};
    };
    return replay_({images.to(device_)}, size_of(images), run)[0].cpu();
  }

 private:
  c10::Device device_;
  Dinov2 encoder_;
  Pool pool_;
  std::optional<Size> input_;  // if it was trained on one size
  double threshold_;
  Replay replay_;
};

}  // namespace

std::unique_ptr<Network> build_dinov2(const Weights& weights, std::string_view size) {
  // Streets that look alike differ more in what lies left and right than in their class tokens.
  const auto strips = [](const Tensor& tokens, Size grid) {
    return at::adaptive_avg_pool2d(as_map(tokens.slice(1, -grid.area()), grid), {1, 4}).flatten(1);
  };
  return std::make_unique<PooledDinov2>(weights, Dinov2(weights, {dinov2_shape(size)}), strips, std::nullopt,
                                        0.85);
}

std::unique_ptr<Network> build_salad(const Weights& weights, std::string_view size) {
  const Dinov2 encoder(weights / "backbone.model", {dinov2_shape(size)});
  const Salad salad(weights / "aggregator", encoder.width(), size == "tiny" ? kTinySalad : SaladShape{});
  const auto pool = [salad](const Tensor& tokens, Size /*grid*/) { return salad(tokens); };
  return std::make_unique<PooledDinov2>(weights, encoder, pool, Size{322, 322}, 0.7);
}

std::unique_ptr<Network> build_megaloc(const Weights& weights, std::string_view size) {
  const bool tiny = size == "tiny";
  const Dinov2 encoder(weights / "backbone", {dinov2_shape(size)});
  const Salad salad(weights / "aggregator.agg", encoder.width(),
                    tiny ? kTinySalad : SaladShape{.cluster_width = 256});
  const Weights last = weights / "aggregator.linear";
  const Linear shorten(last, salad.length(), last.size("weight", 0, tiny ? 64 : 8448));
  const auto pool = [salad, shorten](const Tensor& tokens, Size /*grid*/) { return shorten(salad(tokens)); };
  return std::make_unique<PooledDinov2>(weights, encoder, pool, Size{322, 322}, 0.5);
}

}  // namespace anyrig::nn
