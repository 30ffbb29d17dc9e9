#pragma once

#include "nn/rig/back_end.hpp"
#include "nn/rig/front_end.hpp"

// What is particular to the training of StreamRig's back end.
namespace anyrig::nn {

enum class RigStage : std::uint8_t {
  kRelocalisation,  // Stage I: one group of views against another
  kStreaming,       // Stage II: causal windows
};

// An untrained back end.
Checkpoint new_back_end(const BackEndShape& shape, const RigFrontEnd& front_end);

// Copies what fits of an earlier back end, which may have more latents, fewer layers or other cameras. The
// layers that it lacks start as identities. Throws Error if it is of another width.
void warm_start(Checkpoint& back_end, const Checkpoint& earlier, const std::string& origin);

// Both are as RigBackEnd::window() gives them.
Tensor rig_loss(const Tensor& predicted, const Tensor& labels, Index cameras, RigStage stage);

}  // namespace anyrig::nn
