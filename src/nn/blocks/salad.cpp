#include "nn/blocks/salad.hpp"

#include <cmath>

#include <ATen/ops/cat.h>

#include "nn/error.hpp"

namespace anyrig::nn {

Salad::Salad(const Weights& weights, Index token_width, const SaladShape& seeded)
    : shape_{weights.size("score.3.weight", 0, seeded.clusters),
             weights.size("cluster_features.3.weight", 0, seeded.cluster_width),
             weights.size("token_features.2.weight", 0, seeded.class_width),
             weights.size("score.0.weight", 0, seeded.hidden)},
      summary_{{weights / "token_features.0", token_width, shape_.hidden},
               {weights / "token_features.2", shape_.hidden, shape_.class_width},
               Activation::kRelu},
      dustbin_(weights.get("dust_bin", {}, {1, 0.1})) {
  const auto per_patch = [&](const Weights& part, Index width) {
    return Mlp{Linear::from_convolution(part / 0, token_width, shape_.hidden),
               Linear::from_convolution(part.in_fp32() / 3, shape_.hidden, width), Activation::kRelu};
  };
  features_ = per_patch(weights / "cluster_features", shape_.cluster_width);
  scores_ = per_patch(weights / "score", shape_.clusters);
}

// [views, patches, clusters], by Sinkhorn's rounds in logarithms. Each patch and each cluster has a mass of
// one, and the dustbin takes the rest.
Tensor Salad::assign(const Tensor& patches) const {
  constexpr int kRounds = 3;
  const Index count = patches.size(1), clusters = shape_.clusters;
  if (count <= clusters) throw Error(c10::str("SALAD needs an image of more than ", clusters, " patches"));
  Tensor plan = at::cat({scores_(patches), dustbin_.expand({patches.size(0), count, 1})}, -1);
  const Tensor masses = at::cat({plan.new_zeros(clusters), plan.new_full(1, std::log(count - clusters))});
  for (int round = 0; round < kRounds; ++round) plan = (plan.log_softmax(1) + masses).log_softmax(2);
  return plan.slice(2, 0, clusters).exp();
}

Tensor Salad::operator()(const Tensor& tokens) const {
  const Tensor patches = tokens.slice(1, 1);
  const Tensor sums = features_(patches).transpose(1, 2).matmul(assign(patches));
  return unit_length(
      at::cat({unit_length(summary_(tokens.select(1, 0))), unit_length(sums, 1).flatten(1)}, 1));
}

}  // namespace anyrig::nn
