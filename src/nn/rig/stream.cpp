#include "nn/rig/stream.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/zeros.h>

namespace anyrig::nn {
namespace {

constexpr Index kRingRigs = kRecentRigs + 1;  // with the query itself

}  // namespace

RigStream::RigStream(const RigBackEnd& back_end, Index block, History history)
    : back_end_(back_end), block_(block) {
  const BackEndShape& shape = back_end.shape();
  lasting_ = history == History::kLong ? std::min(kLastingLatents, shape.latents) : shape.latents;
  ring_start_ = shape.rig_tokens();
  lasting_start_ = ring_start_ + kRingRigs * shape.cameras * (shape.latents - lasting_);
  capacity_ = lasting_start_ + (block - 1) * shape.cameras * lasting_;

  const at::TensorOptions on_device = at::device(back_end.compute().device);
  const auto room = [&] {
    return at::zeros({1, shape.heads, capacity_, shape.width / shape.heads},
                     on_device.dtype(back_end.compute().precision));
  };
  for (Index layer = 0; layer < shape.bridge_layers; ++layer) cache_.push_back({room(), room()});
  visible_ = at::zeros({2 * shape.rig_tokens(), capacity_}, on_device.dtype(at::kBool));
  anchor_ = at::zeros({shape.rig_tokens(), shape.width}, on_device);
}

Tensor RigStream::add(const Tensor& latents) {
  Tensor pose = at::eye(4, at::kDouble);
  if (!first_from_anchor_.defined()) {
    anchor_at(latents);
    first_from_anchor_ = pose.clone();
    return pose;
  }
  const Tensor slots = slots_of(queries_++).to(anchor_.device());
  // One CUDA graph serves every step if each reads the whole cache, through the mask.
  const Index used =
      anchor_.is_cuda() ? capacity_ : lasting_start_ + queries_ * back_end_.shape().cameras * lasting_;
  const auto query = [&](const Replay::Tensors& inputs) {
    return std::vector{step(inputs[0], inputs[1], used)};
  };
  pose.slice(0, 0, 3).copy_(replay_({latents, slots}, {}, query)[0]);
  Tensor first_from_rig = first_from_anchor_.matmul(pose);
  if (queries_ == block_ - 1) {
    anchor_at(latents);
    first_from_anchor_ = first_from_rig.clone();
  }
  return first_from_rig;
}

void RigStream::anchor_at(const Tensor& latents) {
  anchor_.copy_(back_end_.as_anchor(latents));
  visible_.zero_();
  queries_ = 0;
}

Tensor RigStream::slots_of(Index query) const {
  const BackEndShape& shape = back_end_.shape();
  Index lasting = lasting_start_ + query * shape.cameras * lasting_;
  Index passing = ring_start_ + query % kRingRigs * shape.cameras * (shape.latents - lasting_);
  Tensor slots = at::empty({2 * shape.rig_tokens()}, at::kLong);
  auto* slot = slots.data_ptr<Index>();
  for (Index token = 0; token < shape.rig_tokens(); ++token) {
    slot[token] = token;
    slot[shape.rig_tokens() + token] = token % shape.latents < lasting_ ? lasting++ : passing++;
  }
  return slots;
}

// It writes the cache in place. Doing so twice changes nothing more, which lets a Replay rehearse it.
Tensor RigStream::step(const Tensor& latents, const Tensor& slots, Index used) const {
  visible_.slice(0, 0, anchor_.size(0)).zero_();  // the snapshot remembers nothing
  visible_.index_fill_(1, slots, true);
  const Tensor mask = visible_.slice(1, 0, used);
  Tensor x = at::cat({anchor_, back_end_.as_query(latents)}).unsqueeze(0);
  for (std::size_t layer = 0; layer < cache_.size(); ++layer) {
    const Block& block = back_end_.bridge()[layer];
    const KeyValues own = block.key_values(x);
    const KeyValues memory{cache_[layer].keys.index_copy_(2, slots, own.keys).slice(2, 0, used),
                           cache_[layer].values.index_copy_(2, slots, own.values).slice(2, 0, used)};
    x = block.add_mlp(block.add_attention_to(x, memory, {}, mask));
  }
  return back_end_.first_camera_pose(x);
}

}  // namespace anyrig::nn
