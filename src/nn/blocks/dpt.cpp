#include "nn/blocks/dpt.hpp"

#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include "nn/blocks/patches.hpp"

namespace anyrig::nn {
namespace {

constexpr std::array<Index, 2> kEnlargements{4, 2};
constexpr Index kHiddenWidth = 32;

// A transposed convolution whose stride is its kernel, as a linear layer to (row, column, channel).
Linear read_enlargement(const Weights& weights, Index width, Index factor) {
  const Tensor weight = weights.get("weight", {width, width, factor, factor}, matrix_spread(width));
  return {weight.permute({2, 3, 1, 0}).flatten(0, 2),
          weights.get("bias", {width}, kBiasSpread).repeat(factor * factor), weights.compute()};
}

Tensor enlarge(const Linear& layer, const Tensor& map, Index factor) {
  const Tensor cells = layer(map.permute({0, 2, 3, 1})).unflatten(-1, {factor, -1});
  return cells.transpose(2, 3)
      .reshape({map.size(0), map.size(2) * factor, map.size(3) * factor, -1})
      .permute({0, 3, 1, 2});
}

Tensor resample(const Tensor& map, Size size) {
  return size_of(map) == size ? map : at::upsample_bilinear2d(map, {size.height, size.width}, true);
}

// [cells, channels]: sines and cosines of the cells' centres, which lie within ±reach.
Tensor axis_code(Index cells, double reach, Index channels) {
  const Tensor centres =
      (at::arange(cells, at::kDouble) * 2 + 1 - cells) * (reach / static_cast<double>(cells));
  const Tensor angles = centres.outer(at::pow(100, at::arange(channels / 2, at::kDouble) / -(channels / 2)));
  return at::cat({angles.sin(), angles.cos()}, 1).to(at::kFloat);
}

// [1, channels, height, width], with the image's half-diagonal as the unit.
Tensor coordinate_code(Size map, Size image, Index channels) {
  const double diagonal = std::hypot(image.width, image.height);
  const Tensor across = axis_code(map.width, static_cast<double>(image.width) / diagonal, channels / 2);
  const Tensor down = axis_code(map.height, static_cast<double>(image.height) / diagonal, channels / 2);
  const Tensor code =
      at::cat({across.expand({map.height, -1, -1}), down.unsqueeze(1).expand({-1, map.width, -1})}, 2);
  return (0.1 * code).unsqueeze(0).permute({0, 3, 1, 2});
}

}  // namespace

Dpt::Dpt(const Weights& weights, const DptOptions& options)
    : options_(options),
      precision_(weights.compute().precision),
      features_(weights.size("scratch.layer1_rn.weight", 0, options.seeded.features)),
      norm_(weights / "norm", options.token_width) {
  for (Index i = 0; i < 4; ++i) levels_.push_back(read_level(weights, i));
  if (options.outputs == 0) return;
  narrow_ = Convolution(weights / "scratch.output_conv1", features_, features_ / 2);
  hidden_ = Convolution(weights / "scratch.output_conv2.0", features_ / 2, kHiddenWidth);
  // Depth is the exponential of this, and bf16 would leave steps in it.
  output_ =
      Linear::from_convolution(weights.in_fp32() / "scratch.output_conv2.2", kHiddenWidth, options.outputs);
}

Dpt::Level Dpt::read_level(const Weights& weights, Index index) const {
  const Weights projection = weights / "projects" / index, resizing = weights / "resize_layers" / index;
  const std::string number = std::to_string(index + 1);
  const Weights fusion = weights / ("scratch.refinenet" + number);
  const Index width = projection.size("weight", 0, options_.seeded.projections[index]);
  const auto read_unit = [&](const Weights& unit) {
    return Unit{{unit / "conv1", features_, features_}, {unit / "conv2", features_, features_}};
  };
  Level level{
      .projection = Linear::from_convolution(projection, options_.token_width, width),
      .lateral = {weights / ("scratch.layer" + number + "_rn"), width, features_, {.has_bias = false}},
      .unit = read_unit(fusion / "resConfUnit2"),
      .mix = {fusion / "out_conv", features_, features_, {.kernel = 1}}};
  if (index < 2) level.enlargement = read_enlargement(resizing, width, kEnlargements[index]);
  if (index < 3) level.lateral_unit = read_unit(fusion / "resConfUnit1");
  if (index == 3) level.reduction = Convolution(resizing, width, width, {.stride = 2});
  return level;
}

Tensor Dpt::add_coordinates(const Tensor& map, Size image) const {
  Tensor& code = codes_[{image, size_of(map), map.size(1)}];
  if (!code.defined()) code = coordinate_code(size_of(map), image, map.size(1)).to(map.options());
  return map + code;
}

Tensor Dpt::lateral_map(Index index, const Tensor& tokens, Size grid, Size image) const {
  const Level& level = levels_[index];
  Tensor map = add_coordinates(as_map(level.projection(norm_(tokens, precision_)), grid), image);
  if (index < 2) map = enlarge(level.enlargement, map, kEnlargements[index]);
  if (index == 3) map = level.reduction(map);
  return level.lateral(map);
}

Tensor Dpt::refine(const Unit& unit, const Tensor& x) const {
  const Tensor rectified = x.relu();
  return unit.second(unit.first(rectified, Activation::kRelu)) + (options_.rectified_skip ? rectified : x);
}

Tensor Dpt::predict(const std::array<Tensor, 4>& taps, Size grid, Size image) const {
  Tensor x;
  for (Index i = 3; i >= 0; --i) {
    const Level& level = levels_[i];
    const Tensor lateral = lateral_map(i, taps[i], grid, image);
    x = level.lateral_unit ? resample(x, size_of(lateral)) + refine(*level.lateral_unit, lateral) : lateral;
    // The makers mix after resizing. Both are linear, and this order costs a quarter.
    x = level.mix(refine(level.unit, x));
  }
  if (options_.outputs == 0) return add_coordinates(x, image).to(at::kFloat);
  x = narrow_(resample(x, {2 * x.size(3), 2 * x.size(2)}));
  x = hidden_(add_coordinates(resample(x, image), image), Activation::kRelu);
  return output_(x.permute({0, 2, 3, 1})).permute({0, 3, 1, 2});
}

Tensor Dpt::operator()(const std::array<Tensor, 4>& taps, Size grid, Size image) const {
  // One view's maps stay in a CPU's cache; a GPU needs several to be busy.
  const Index step = taps[0].is_cpu() ? 1 : 8;
  std::vector<Tensor> results;
  for (Index first = 0; first < taps[0].size(0); first += step) {
    std::array<Tensor, 4> some = taps;
    for (Tensor& tap : some) tap = tap.slice(0, first, first + step);
    results.push_back(predict(some, grid, image));
  }
  return at::cat(results);
}

}  // namespace anyrig::nn
