#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>

#include "nn/blocks/block.hpp"
#include "nn/blocks/cameras.hpp"
#include "nn/blocks/patches.hpp"
#include "nn/cpu/fused.hpp"
#include "nn/near.hpp"

namespace anyrig::nn {
namespace {

constexpr Index kWidth = 128;
const BlockOptions kBlock{.attention = {.width = kWidth, .heads = 2, .qk_norm = true}};

TEST(Linear, MatchesTheDefinitionInBothPrecisions) {
  const Tensor x = seeded_tensor("x", {2, 37, 50});
  for (const auto& [precision, tolerance] : {std::pair(at::kFloat, 1e-6), std::pair(at::kBFloat16, 1e-2)}) {
    const Weights weights = Weights::seeded(1, {.precision = precision});
    const Linear layer(weights, 50, 21);
    const NamedTensors taken = weights.checkpoint().tensors;
    const Tensor expected =
        at::gelu(x.to(at::kDouble).matmul(taken.at("weight").to(at::kDouble).t()) + taken.at("bias"));
    EXPECT_LT(relative_error(layer(x, Activation::kGelu), expected), tolerance);
  }
}

TEST(Rope, ScoresDependOnlyOnTheOffset) {
  const Tensor heads = seeded_tensor("heads", {1, 1, 12, 64});
  const auto scores = [&](Index first) {
    const Tensor turned = Rope::planar(grid_positions({4, 3}, 0, at::kCPU, first), 64)(heads);
    return turned.matmul(turned.transpose(2, 3));
  };
  EXPECT_LT(relative_error(scores(7), scores(0)), 1e-5);
  EXPECT_GT(relative_error(heads.matmul(heads.transpose(2, 3)), scores(0)), 0.05);
}

TEST(Block, ACacheEqualsAMaskOverTheWholeSequence) {
  const Block block(Weights::seeded(1), kBlock);
  const Tensor early = seeded_tensor("early", {1, 6, kWidth}), late = seeded_tensor("late", {1, 6, kWidth});
  const Rope rope = Rope::planar(grid_positions({3, 2}, 0, at::kCPU), 64);
  const Tensor mask = at::ones({12, 12}, at::kBool);
  mask.slice(0, 0, 6).slice(1, 6).fill_(false);
  KeyValues cache;
  const Tensor first = block(early, {.rope = rope, .present = &cache});
  const Tensor second = block(late, {.rope = rope, .past = cache});
  EXPECT_LT(relative_error(at::cat({first, second}, 1), block(at::cat({early, late}, 1), {rope, mask})),
            1e-5);
  EXPECT_TRUE(cache.keys.equal(block.key_values(early, rope).keys));
}

TEST(Attention, CrossAttentionToItselfIsSelfAttention) {
  const Weights weights = Weights::seeded(1);
  const Attention self(weights, {kWidth, 4, kInProjNames}), cross(weights, {kWidth, 4, kInProjNames, true});
  const Tensor x = seeded_tensor("x", {2, 5, kWidth});
  EXPECT_LT(relative_error(cross.attend(cross.queries(x), cross.key_values(x)), self(x)), 1e-5);
}

// Tensors that require gradients take ATen's way.
TEST(Block, FusedKernelsAgreeWithATen) {
  const Rope rope = Rope::planar(grid_positions({11, 6}, 1, at::kCPU), 64);
  const Tensor x = seeded_tensor("x", {2, 3 * 67, kWidth}, {3, 5});
  for (const auto& [precision, tolerance] : {std::pair(at::kFloat, 1e-6), std::pair(at::kBFloat16, 3e-3)}) {
    const Block fused(Weights::seeded(1, {.precision = precision}), kBlock),
        plain(Weights::seeded(1).trainable(), kBlock);
    EXPECT_LT(relative_error(fused(x, {rope}), plain(x, {rope})), tolerance);
  }
}

TEST(Attention, FusedKernelCopesWithAnyLengthAndSharpScores) {
  for (const Index length : {1, 63, 64, 130}) {
    const Tensor q = seeded_tensor("q", {2, 3, 70, 96}, {0, 30}), k = seeded_tensor("k", {2, 3, length, 96}),
                 v = k.flip(-1);
    const Tensor read = fused::attend(q, k, v);
    if (!read.defined()) GTEST_SKIP() << "this processor has no AVX-512";
    EXPECT_LT(relative_error(read, (q.matmul(k.transpose(2, 3)) / std::sqrt(96)).softmax(-1).matmul(v)),
              1e-4);
  }
}

TEST(Block, TrainsThroughAFrozenBlock) {
  const Weights weights = Weights::seeded(1);
  BlockOptions options = kBlock;
  options.attention.cross = true;
  const Block learning(weights.trainable() / "learning", options), frozen(weights / "frozen", kBlock);
  const Tensor x = seeded_tensor("x", {1, 5, kWidth});
  std::vector<double> losses;
  for (int step = 0; step < 3; ++step) {
    const Tensor loss = frozen(learning(x)).square().mean();
    losses.push_back(loss.item<double>());
    loss.backward();
    const at::NoGradGuard no_gradients;
    for (const auto& [name, parameter] : weights.parameters()) {
      ASSERT_THAT(name, testing::StartsWith("learning."));
      ASSERT_TRUE(parameter.grad().defined()) << name;
      parameter.sub_(0.05 * parameter.grad());
      parameter.grad().zero_();
    }
  }
  EXPECT_LT(losses[1], losses[0]);
  EXPECT_LT(losses[2], losses[1]);
  const Block saved(Weights(weights.checkpoint(), "saved") / "learning", kBlock);
  EXPECT_LT(relative_error(saved(x), learning(x).detach()), 1e-5);
}

TEST(Patches, UnfoldingUndoesAnIdentityEmbedding) {
  const Weights identity({{{"weight", at::eye(12).view({12, 3, 2, 2})}, {"bias", 0 * at::ones(12)}}},
                         "identity");
  const Tensor images = seeded_tensor("images", {2, 3, 4, 6});
  EXPECT_TRUE(unfold_patches(PatchEmbedding(identity, 12, 2)(images), {3, 2}, 2).equal(images));
}

TEST(Cameras, NineNumbersGiveAPoseAndIntrinsics) {
  constexpr float kQuarterTurn = 1.5707964F;
  const Tensor nine =
      at::tensor({1.F, 2.F, 3.F, 0.F, 0.F, 2.F, 2.F, kQuarterTurn, kQuarterTurn}).unsqueeze(0);
  const Tensor transform = transform_of_nine(nine);
  EXPECT_LT(
      relative_error(transform.flatten(), at::tensor({0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1})),
      1e-6);
  EXPECT_LT(relative_error(invert_rigid(transform).matmul(transform)[0], at::eye(4)), 1e-6);
  EXPECT_LT(relative_error(intrinsics_of_nine(nine, {200, 100})[0], at::tensor({100.0, 50.0, 99.5, 49.5})),
            1e-6);
}

}  // namespace
}  // namespace anyrig::nn
