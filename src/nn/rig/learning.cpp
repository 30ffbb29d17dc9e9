#include "nn/rig/learning.hpp"

#include <cmath>

#include <ATen/ops/eye.h>

#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

constexpr double kRotationWeight = 5, kCalibrationWeight = 0.5, kMaxLoss = 10;
constexpr double kShortestStepM = 0.1;

Spread first_spread(const std::string& name, at::IntArrayRef shape) {
  if (name.ends_with("bias")) return {0, 0};
  if (!name.ends_with("weight")) return {0, 0.02};
  if (shape.size() == 1) return {1, 0};
  const bool is_xavier = name.starts_with("pose_head.") || name.ends_with("in_proj_weight");
  return is_xavier ? Spread{0, std::sqrt(2.0 / static_cast<double>(shape[0] + shape[1]))}
                   : matrix_spread(3 * shape[1]);
}

// Of poses [windows, steps, cameras, 3, 4]. Each step counts alike, however far it leads.
Tensor pose_loss(const Tensor& predicted, const Tensor& labels, RigLoss kind, bool is_relative) {
  const Tensor turn =
      predicted.slice(4, 0, 3).mT().matmul(labels.slice(4, 0, 3)) - at::eye(3, labels.options());
  const Tensor rotation =
      kind == RigLoss::kPlain ? turn.abs().mean() : (turn.square().mean({0, 2, 3, 4}) + 1e-8).sqrt().mean();
  const Tensor travel = labels.select(4, 3);
  Tensor miss = (predicted.select(4, 3) - travel).abs();
  if (is_relative) miss = miss / travel.norm(2, 3, true).clamp_min(kShortestStepM);
  return kRotationWeight * rotation + miss.mean();
}

}  // namespace

bool ends_branch(const std::string& name) {
  return name.ends_with("out_proj.weight") || name.ends_with("ffn.3.weight");
}

Checkpoint new_back_end(const BackEndShape& shape, const RigFrontEnd& front_end) {
  const Weights seeded = Weights::seeded(0);
  static_cast<void>(RigBackEnd(seeded, shape));  // names the tensors
  Checkpoint fresh = seeded.checkpoint();
  for (auto& [name, tensor] : fresh.tensors)
    tensor = seeded_tensor(name, tensor.sizes(), first_spread(name, tensor.sizes()));
  fresh.tensors.at("pose_head.rotation_head.bias").copy_(at::eye(2, 3).flatten());
  front_end.prime(fresh.tensors);
  return fresh;
}

void warm_start(Checkpoint& back_end, const Checkpoint& earlier, const std::string& origin) {
  const std::string latents = "resampler.latents";
  const Tensor wanted = back_end.tensors.at(latents);
  NamedTensors known = earlier.tensors;
  if (!known.contains(latents) || known[latents].dim() != 2 || known[latents].size(1) != wanted.size(1)) {
    throw Error(c10::str(origin, " holds no StreamRig or G2G back end of width ", wanted.size(1),
                         "; start from one that was trained on the same front end"));
  }
  known[latents] = known[latents].slice(0, 0, wanted.size(0));
  for (auto& [name, tensor] : back_end.tensors) {
    const auto found = known.find(name);
    if (found != known.end() && found->second.sizes() == tensor.sizes()) {
      tensor = found->second;
    } else if (name.starts_with("bridge.") && ends_branch(name)) {
      tensor.zero_();
    }
  }
}

Tensor rig_loss(const Tensor& predicted, const Tensor& labels, Index cameras, RigLoss kind) {
  const auto of_queries = [&](const Tensor& poses) {
    return poses.slice(1, cameras - 1).unflatten(1, {-1, cameras});
  };
  const auto of_anchor = [&](const Tensor& poses) { return poses.slice(1, 0, cameras - 1).unsqueeze(1); };
  Tensor loss = pose_loss(of_queries(predicted), of_queries(labels), kind, kind == RigLoss::kNormalised);
  if (cameras > 1)
    loss = loss + kCalibrationWeight * pose_loss(of_anchor(predicted), of_anchor(labels), kind, false);
  return loss.clamp_max(kMaxLoss);
}

}  // namespace anyrig::nn
