#pragma once

#include <functional>
#include <memory>

#include "nn/tensor.hpp"

namespace anyrig::nn {

// Runs one part of a network, again and again. On a GPU it records the kernels as a CUDA graph when it meets
// a shape for the second time, and from then on launches them all at once. On the CPU it just calls.
class Replay {
 public:
  using Tensors = std::vector<Tensor>;
  // Its kernels must follow from the inputs' shapes and the image's size. After its first call for those, it
  // must not copy to or from the CPU, change any state, or read a tensor that may later be freed.
  using Function = std::function<Tensors(const Tensors& inputs)>;

  Replay();
  ~Replay();

  // `function` must be the same on every call. The inputs are on the device. The results are the caller's
  // own.
  Tensors operator()(const Tensors& inputs, Size image, const Function& function);

 private:
  struct Graphs;
  std::unique_ptr<Graphs> graphs_;
};

}  // namespace anyrig::nn
