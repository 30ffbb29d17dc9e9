#pragma once

#include "nn/network.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// The PlaceModels. Each pools the tokens of a DINOv2 in its own way.
std::unique_ptr<Network> build_dinov2(const Weights& weights, std::string_view size);
std::unique_ptr<Network> build_salad(const Weights& weights, std::string_view size);
std::unique_ptr<Network> build_megaloc(const Weights& weights, std::string_view size);

}  // namespace anyrig::nn
