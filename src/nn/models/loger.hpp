#pragma once

#include "nn/network.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// LoGeR or LoGeR* (the sizes that start with "star"): a GeometryModel that remembers its stream. A side
// window reads that memory, between two copies of the stream's last views, and never writes to it.
std::unique_ptr<Network> build_loger(const Weights& weights, std::string_view size);

}  // namespace anyrig::nn
