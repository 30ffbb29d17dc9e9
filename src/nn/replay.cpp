#include "nn/replay.hpp"

#ifdef ANYRIG_CUDA
#include <list>

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#endif

namespace anyrig::nn {

#ifdef ANYRIG_CUDA

struct Replay::Graphs {
  struct Recording {
    std::vector<Index> key;
    std::unique_ptr<at::cuda::CUDAGraph> graph;
    Tensors inputs, results;  // the graph reads and writes these very tensors
    int calls = 0;
  };

  // Each graph holds on to its working memory.
  static constexpr std::size_t kMostRecordings = 3;

  std::list<Recording> recordings;            // the last used first
  std::optional<c10::cuda::CUDAStream> side;  // the default stream cannot be captured

  Recording& find(const Tensors& inputs, Size image) {
    std::vector<Index> key{image.width, image.height};
    for (const Tensor& input : inputs) {
      key.push_back(input.dim());
      std::ranges::copy(input.sizes(), std::back_inserter(key));
    }
    const auto found = std::ranges::find(recordings, key, &Recording::key);
    if (found != recordings.end())
      recordings.splice(recordings.begin(), recordings, found);
    else
      recordings.push_front({std::move(key)});
    if (recordings.size() > kMostRecordings) recordings.pop_back();
    return recordings.front();
  }

  // If it fails, for want of memory perhaps, this shape goes on without a graph.
  void capture(Recording& recording, const Tensors& inputs, const Function& function) {
    Tensors own;
    for (const Tensor& input : inputs) own.push_back(input.clone());
    if (!side) side = c10::cuda::getStreamFromPool();
    c10::cuda::device_synchronize();
    const c10::cuda::CUDAStreamGuard on_side(*side);
    try {
      function(own);  // cuBLAS sets up a workspace for each stream, which it cannot do during a capture
      c10::cuda::device_synchronize();
      c10::cuda::CUDACachingAllocator::emptyCache();
      auto graph = std::make_unique<at::cuda::CUDAGraph>();
      graph->capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
      try {
        recording.results = function(own);
      } catch (...) {
        graph->capture_end();
        throw;
      }
      graph->capture_end();
      recording.inputs = std::move(own);
      recording.graph = std::move(graph);
    } catch (const c10::Error&) {
      recording.results.clear();
      cudaGetLastError();  // or the next kernel would report it
      c10::cuda::device_synchronize();
    }
  }

  Tensors run(const Tensors& inputs, Size image, const Function& function) {
    const c10::cuda::CUDAGuard on_device(inputs.front().device());
    Recording& recording = find(inputs, image);
    if (++recording.calls == 2) capture(recording, inputs, function);
    if (!recording.graph) return function(inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) recording.inputs[i].copy_(inputs[i]);
    recording.graph->replay();
    Tensors results;
    for (const Tensor& result : recording.results) results.push_back(result.clone());
    return results;
  }
};

#else

struct Replay::Graphs {};

#endif

Replay::Replay() : graphs_(std::make_unique<Graphs>()) {}
Replay::~Replay() = default;

Replay::Tensors Replay::operator()(const Tensors& inputs, [[maybe_unused]] Size image,
                                   const Function& function) {
#ifdef ANYRIG_CUDA
  try {
    if (inputs.front().is_cuda()) return graphs_->run(inputs, image, function);
  } catch (const c10::OutOfMemoryError&) {
    graphs_->recordings.clear();  // leaves room for the smaller window that the caller will try
    throw;
  }
#endif
  return function(inputs);
}

}  // namespace anyrig::nn
