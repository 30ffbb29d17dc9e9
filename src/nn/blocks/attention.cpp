#include "nn/blocks/attention.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "nn/cpu/fused.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

std::vector<Linear> read_projections(const Weights& weights, const AttentionOptions& options) {
  const Index width = options.width;
  std::vector<Linear> projections;
  if (!options.names.separate[0].empty()) {
    for (const std::string_view name : options.names.separate)
      projections.emplace_back(weights / name, width, width);
    return projections;
  }
  const std::string packed(options.names.packed);
  const Tensor weight = weights.get(packed + "weight", {3 * width, width}, matrix_spread(width));
  const Tensor bias = weights.get(packed + "bias", {3 * width}, kBiasSpread);
  Tensor mask;
  if (options.masked_bias) mask = weights.frozen().get(packed + "bias_mask", {3 * width}, {0.5, 0.25});
  const Index rows = options.cross ? width : 3 * width;
  for (Index first = 0; first < 3 * width; first += rows) {
    const auto part = [&](const Tensor& x) { return x.defined() ? x.narrow(0, first, rows) : x; };
    projections.emplace_back(part(weight), part(bias), weights.compute(), part(mask));
  }
  return projections;
}

}  // namespace

KeyValues concatenate(const KeyValues& first, const KeyValues& second) {
  if (!first.keys.defined()) return second;
  return {at::cat({first.keys, second.keys}, 2), at::cat({first.values, second.values}, 2)};
}

Attention::Attention(const Weights& weights, const AttentionOptions& options)
    : options_(options),
      projections_(read_projections(weights, options)),
      output_(weights / options.names.output, options.width, options.width) {
  const Index width = options.width;
  if (options.heads < 1 || width % options.heads != 0)
    throw Error(c10::str(weights.origin(), ": a width of ", width, " cannot have ", options.heads, " heads"));
  if (options.qk_norm) {
    query_norm_.emplace(weights / "q_norm", width / options.heads);
    key_norm_.emplace(weights / "k_norm", width / options.heads);
  }
}

Tensor Attention::split_heads(const Tensor& x) const {
  return x.unflatten(-1, {options_.heads, -1}).transpose(1, 2);
}

Tensor Attention::place(const Tensor& x, const std::optional<LayerNorm>& norm, const Rope& rope) const {
  const Tensor heads = split_heads(x);
  return rope(norm ? (*norm)(heads, x.scalar_type()) : heads);
}

std::vector<Tensor> Attention::project(const Tensor& x, int first, int last) const {
  if (projections_.size() == 1) return projections_[0](x).chunk(3, -1);
  std::vector<Tensor> parts(3);
  for (int part = first; part <= last; ++part) parts[part] = projections_[part](x);
  return parts;
}

Tensor Attention::operator()(const Tensor& x, const AttentionContext& context) const {
  const std::vector<Tensor> parts = project(x, 0, 2);
  const KeyValues own{place(parts[1], key_norm_, context.rope), split_heads(parts[2])};
  const KeyValues memory = concatenate(context.past, own);
  if (context.present != nullptr) *context.present = own;
  return attend(place(parts[0], query_norm_, context.rope), memory, context.mask);
}

Tensor Attention::queries(const Tensor& x, const Rope& rope) const {
  return place(project(x, 0, 0)[0], query_norm_, rope);
}

KeyValues Attention::key_values(const Tensor& y, const Rope& rope) const {
  const std::vector<Tensor> parts = project(y, 1, 2);
  return {place(parts[1], key_norm_, rope), split_heads(parts[2])};
}

Tensor Attention::attend(const Tensor& queries, const KeyValues& memory, const Tensor& mask) const {
  const auto for_each_query = [&](const Tensor& x) { return x.expand({queries.size(0), -1, -1, -1}); };
  const Tensor keys = for_each_query(memory.keys), values = for_each_query(memory.values);
  Tensor read = mask.defined() ? Tensor() : fused::attend(queries, keys, values);
  if (!read.defined())
    read = at::scaled_dot_product_attention(queries, keys, values,
                                            mask.defined() ? std::optional(mask) : std::nullopt);
  return output_(read.transpose(1, 2).flatten(2));
}

}  // namespace anyrig::nn
