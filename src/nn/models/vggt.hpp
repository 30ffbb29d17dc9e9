#pragma once

#include "nn/network.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// A GeometryModel that also hands out its last layer's tokens, as MAGMA needs of VGGT-Ω.
class VggtOmega : public GeometryModel {
 public:
  struct Result {
    WindowGeometry geometry;
    Tensor special, patches;  // [views, tokens, width], on the model's device
  };

  virtual Result infer_with_tokens(std::span<const Encoding> views) = 0;

  WindowGeometry infer(std::span<const Encoding> views) final { return infer_with_tokens(views).geometry; }
};

// GeometryModels whose reference is a window's first view.
std::unique_ptr<Network> build_vggt(const Weights& weights, std::string_view size);
std::unique_ptr<Network> build_vggt_omega(const Weights& weights, std::string_view size);

}  // namespace anyrig::nn
