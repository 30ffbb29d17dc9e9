#pragma once

#include "nn/replay.hpp"
#include "nn/rig/back_end.hpp"

namespace anyrig::nn {

// The streaming form of the back end. All its memory is taken at the start.
class RigStream {
 public:
  // A block of rigs counts its anchor, so every `block` − 1 queries the last becomes the next anchor.
  RigStream(const RigBackEnd& back_end, Index block, History history = History::kFull);
  RigStream(const RigStream&) = delete;
  RigStream& operator=(const RigStream&) = delete;

  // Takes one rig's latents [cameras, latents, width]. Gives its pose in the frame of the first rig: [4, 4],
  // in fp64 on the CPU.
  Tensor add(const Tensor& latents);

 private:
  void anchor_at(const Tensor& latents);
  // Where the tokens of the snapshot and of a query go in the cache. Queries count from 0.
  Tensor slots_of(Index query) const;
  Tensor step(const Tensor& latents, const Tensor& slots, Index used) const;

  const RigBackEnd& back_end_;
  Index block_;
  // The cache holds the snapshot, then a ring for the latents that a long history forgets, then the lasting
  // ones.
  Index lasting_, ring_start_, lasting_start_, capacity_;
  std::vector<KeyValues> cache_;  // for each layer
  Tensor visible_;                // [snapshot and query, capacity]
  Tensor anchor_;
  Tensor first_from_anchor_;
  Index queries_ = 0;
  Replay replay_;
};

}  // namespace anyrig::nn
