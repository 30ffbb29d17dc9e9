#pragma once

#include <array>
#include <optional>

#include "nn/blocks/layers.hpp"

namespace anyrig::nn {

// What to seed. A checkpoint tells its own.
struct DptShape {
  Index features = 256;
  std::array<Index, 4> projections{256, 512, 1024, 1024};
};

struct DptOptions {
  Index token_width = 0;
  DptShape seeded;
  bool rectified_skip = false;  // residual units add ReLU(x), not x, as VGGT's do
  // 0: the head ends with its features, at four times the patch grid.
  Index outputs = 2;
};

// The dense prediction head, with a token norm and a code of the image coordinates.
class Dpt {
 public:
  Dpt(const Weights& weights, const DptOptions& options);

  // From four layers' patch tokens [views, patches, token width], shallowest first, to fp32
  // [views, outputs, height, width] before any activation. Without outputs, to the features with their
  // coordinate code.
  Tensor operator()(const std::array<Tensor, 4>& taps, Size grid, Size image) const;

  Index features() const { return features_; }

 private:
  struct Unit {
    Convolution first, second;
  };
  struct Level {
    Linear projection;
    Linear enlargement;     // levels 0 and 1
    Convolution reduction;  // level 3
    Convolution lateral;
    std::optional<Unit> lateral_unit;
    Unit unit;
    Convolution mix;
  };

  Level read_level(const Weights& weights, Index index) const;
  Tensor lateral_map(Index index, const Tensor& tokens, Size grid, Size image) const;
  Tensor refine(const Unit& unit, const Tensor& x) const;
  Tensor add_coordinates(const Tensor& map, Size image) const;
  Tensor predict(const std::array<Tensor, 4>& taps, Size grid, Size image) const;

  DptOptions options_;
  c10::ScalarType precision_;
  Index features_;
  LayerNorm norm_;
  std::vector<Level> levels_;
  Convolution narrow_, hidden_;
  Linear output_;
  mutable std::map<std::tuple<Size, Size, Index>, Tensor> codes_;  // by image size, map size and channels
};

}  // namespace anyrig::nn
