#pragma once

#include "nn/rig/back_end.hpp"
#include "nn/rig/front_end.hpp"

// What is particular to the training of StreamRig's back end.
namespace anyrig::nn {

enum class RigLoss : std::uint8_t {
  kPlain,       // the paper's for Stage I: mean absolute errors
  kNormalised,  // for Stage II: the rotations' root mean square, and each miss over the distance travelled
};

// Whether a tensor is the last matrix of an attention or MLP branch, which adds nothing while that is 0.
bool ends_branch(const std::string& name);

// An untrained back end.
Checkpoint new_back_end(const BackEndShape& shape, const RigFrontEnd& front_end);

// Copies what fits of an earlier back end, which may have more latents, fewer layers or other cameras. The
// layers that it lacks start as identities. Throws Error if it is of another width.
void warm_start(Checkpoint& back_end, const Checkpoint& earlier, const std::string& origin);

// Both are as RigBackEnd::window() gives them.
Tensor rig_loss(const Tensor& predicted, const Tensor& labels, Index cameras, RigLoss kind);

}  // namespace anyrig::nn
