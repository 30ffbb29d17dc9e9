#pragma once

#include "nn/blocks/layers.hpp"

namespace anyrig::nn {

// What to seed. A checkpoint tells its own.
struct SaladShape {
  Index clusters = 64;
  Index cluster_width = 128;
  Index class_width = 256;
  Index hidden = 512;
};

// SALAD's pooling: optimal transport shares the patches out among clusters and a dustbin.
class Salad {
 public:
  Salad(const Weights& weights, Index token_width, const SaladShape& seeded = {});

  // From [views, class + patches, token width] to unit vectors [views, length()]. It needs more patches than
  // clusters.
  Tensor operator()(const Tensor& tokens) const;

  Index length() const { return shape_.class_width + shape_.clusters * shape_.cluster_width; }

 private:
  Tensor assign(const Tensor& patches) const;

  SaladShape shape_;
  Mlp summary_, features_, scores_;
  Tensor dustbin_;
};

}  // namespace anyrig::nn
