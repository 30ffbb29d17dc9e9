#include "nn/training/magma_start.hpp"

#include <ATen/ops/arange.h>

namespace anyrig::nn {
namespace {

constexpr Index kWidth = kSmallMagma.width;
constexpr Index kCells = kSmallMagma.patch * kSmallMagma.patch;
constexpr Index kCoordinates = 3 * kCells;

// What a token's channels hold at first.
constexpr Index kLooks = kWidth - 2 * kCoordinates - 2;  // the first so many: its appearance
constexpr Index kIsPose = kLooks;                        // marks the pose token
constexpr Index kUnmatched = kIsPose + 1;                // how far it looked like no patch
constexpr Index kOwnPoints = kUnmatched + 1;
constexpr Index kFoundPoints = kOwnPoints + kCoordinates;

constexpr double kFaint = 0.03;  // of a seeded matrix: enough to have gradients
constexpr double kPointGain = 0.7;

// Makes `count` inputs, from `input` on, add to as many outputs.
void connect(const Tensor& matrix, Index output, Index input, Index count, double gain) {
  matrix.narrow(0, output, count).narrow(1, input, count).diagonal().add_(gain);
}

// Leaves every norm plain, every bias zero and every branch's last matrix faint.
void quieten(const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    if (name.ends_with("bias")) {
      tensor.zero_();
    } else if (name.ends_with("bias_mask") || (name.ends_with("weight") && tensor.dim() == 1)) {
      tensor.fill_(1);
    } else if (std::ranges::any_of(std::array{".proj.", ".fc2.", ".net.3.", "camera_branch.2", "pos_embed"},
                                   [&](const char* part) { return name.find(part) != std::string::npos; })) {
      tensor.mul_(kFaint);
    }
  }
}

// GELU is nearly straight around 2, so an adapter can pass its inputs on.
void pass_appearance(const NamedTensors& tensors) {
  const std::string adapter = "fusion.visual_adapter.net.";
  connect(tensors.at(adapter + "1.weight").zero_(), 0, 0, kWidth, 0.5);
  tensors.at(adapter + "1.bias").fill_(2);
  connect(tensors.at(adapter + "3.weight").zero_(), 0, 0, kLooks, 2);
  tensors.at(adapter + "3.bias").slice(0, 0, kLooks).fill_(-4);
}

// A patch attends to those whose appearance has a cosine above about 0.45 with its own, or else to the pose
// token.
void match_by_appearance(const NamedTensors& tensors, const std::string& attention, bool takes_points) {
  constexpr double kSharpness = 2.2;
  const Tensor queries = tensors.at(attention + "projq.weight").zero_();
  const Tensor keys = tensors.at(attention + "projk.weight").zero_();
  // The channels that the position code turns least come first.
  const Tensor steady =
      at::arange(kWidth).remainder(kWidth / 4).argsort(/*stable=*/true, 0, /*descending=*/true);
  for (Index i = 0; i < kLooks; ++i) {
    for (const Tensor& matrix : {queries, keys}) connect(matrix, steady[i].item<Index>(), i, 1, kSharpness);
  }
  const auto fallback = steady[kLooks].item<Index>();
  connect(keys, fallback, kIsPose, 1, 3);
  tensors.at(attention + "projq.bias")[fallback].fill_(6.7);

  connect(tensors.at(attention + "projv.weight").zero_(), 0, 0, kWidth, 1);
  const Tensor output = tensors.at(attention + "proj.weight").mul_(0.25);
  connect(output, kUnmatched, kIsPose, 1, 0.15);
  if (takes_points) connect(output, kFoundPoints, kOwnPoints, kCoordinates, 1.0 / kSmallMagma.depth);
}

void read_points(const NamedTensors& tensors, const std::string& head, Index points) {
  const Tensor matrix = tensors.at(head + "weight");
  connect(matrix, 0, points, kCoordinates, 0.4 / kPointGain);
  matrix.slice(0, kCoordinates).select(1, kUnmatched).sub_(1);
  tensors.at(head + "bias").slice(0, kCoordinates).fill_(1.5);
}

}  // namespace

Checkpoint small_magma_start(std::uint64_t seed) {
  const Weights seeded = Weights::seeded(seed);
  const Magma asks_for_its_tensors(seeded, kSmallMagma);
  Checkpoint start = seeded.checkpoint();
  const NamedTensors& tensors = start.tensors;
  quieten(tensors);
  pass_appearance(tensors);
  connect(tensors.at("ponit_embedder.weight").zero_().flatten(1), kOwnPoints, 0, kCoordinates, kPointGain);
  tensors.at("fusion.pose_pos_embed").select(2, kIsPose).fill_(10);
  for (Index layer = 0; layer < kSmallMagma.depth; ++layer) {
    match_by_appearance(tensors, c10::str("mv_dec_blocks1.", layer, ".cross_attn."), /*takes_points=*/false);
    match_by_appearance(tensors, c10::str("mv_dec_blocks2.", layer, ".cross_attn."), /*takes_points=*/true);
  }
  read_points(tensors, "downstream_head1.proj.", kOwnPoints);
  read_points(tensors, "downstream_head2.proj.", kFoundPoints);
  // No motion, and fields of view of one radian.
  tensors.at("pose_head.camera_head.camera_branch.2.bias").slice(0, 6).fill_(1);
  return start;
}

}  // namespace anyrig::nn
