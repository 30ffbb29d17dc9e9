#pragma once

#include "nn/network.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// Depth Anything 3 Small, Base or Large: a GeometryModel whose reference is a window's first view.
std::unique_ptr<Network> build_depth_anything(const Weights& weights, std::string_view size);

}  // namespace anyrig::nn
