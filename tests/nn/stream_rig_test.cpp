#include "nn/rig/stream_rig.hpp"

#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/tensor.h>
#include <malloc.h>

#include "nn/catalogue.hpp"
#include "nn/near.hpp"
#include "nn/rig/learning.hpp"

namespace anyrig::nn {
namespace {

constexpr BackEndShape kTiny{
    .cameras = 2, .width = 16, .heads = 2, .latents = 6, .bridge_layers = 2, .head_width = 16};

Tensor latents_of(Index rigs) {
  return seeded_tensor("latents", {rigs, kTiny.cameras, kTiny.latents, kTiny.width});
}

// Camera 0's poses, [queries, 3, 4].
Tensor window_poses(const RigBackEnd& back_end, const Tensor& latents, History history = History::kFull) {
  return back_end.window(latents.unsqueeze(0), history)[0].slice(0, kTiny.cameras - 1, {}, kTiny.cameras);
}

// The values at 1/11, 2/11, ... 10/11 of a result.
Tensor samples_of(const Tensor& result) {
  return result.flatten().index_select(0, (at::arange(1, 11) * result.numel()).floor_divide(11));
}

// The expected values are from the authors' PyTorch code.
TEST(StreamRig, AgreesWithItsMakers) {
  const Weights seeded = Weights::seeded(1);
  seed_network("streamrig-tiny", seeded);
  const auto network = load_as<StreamRig>({seeded.checkpoint(), "tiny"}, "StreamRig");

  const Tensor poses = at::eye(4).repeat({2, 1, 1}), twist = seeded_tensor("twist", {3, 3});
  poses[1].slice(0, 0, 3).slice(1, 0, 3).copy_((twist - twist.t()).matrix_exp());
  poses[1].slice(0, 0, 3).select(1, 3).copy_(seeded_tensor("position", {3}));
  const RigFrontEnd& front_end = network->front_end();
  const Tensor features =
      front_end.fuse(front_end.encode(seeded_tensor("images", {2, 3, 224, 224}, {0.5, 0.28})),
                     front_end.codes({seeded_tensor("intrinsics", {2, 4}, {120, 10}), poses}));
  EXPECT_LT(relative_error(samples_of(features),
                           at::tensor({0.4710159, 0.9465688, -0.9181222, -1.120576, -0.2255123, -0.8576876,
                                       0.5828648, 0.445485, -0.2758747, 1.193758})),
            1e-4);

  const RigBackEnd& back_end = network->back_end();
  const Tensor window = back_end.window(back_end.resample(seeded_tensor("features", {1, 4, 2, 256, 64})));
  EXPECT_LT(relative_error(samples_of(window),
                           at::tensor({-0.7909896, -0.1998498, -0.3357406, -0.3102054, -0.453868, 0.7295448,
                                       -0.5060147, -0.6738338, 0.6082062, -0.7052648})),
            1e-4);
}

TEST(StreamRig, StreamsAsItsWindowsDoAcrossAnchors) {
  constexpr Index kBlock = 22;
  const RigBackEnd back_end(Weights::seeded(1), kTiny);
  const Tensor latents = latents_of(2 * kBlock - 1);
  for (const History history : {History::kFull, History::kLong}) {
    RigStream stream(back_end, kBlock, history);
    Tensor anchor = stream.add(latents[0]), pose;
    for (const Index first : {Index{0}, kBlock - 1}) {
      const Tensor expected = window_poses(back_end, latents.narrow(0, first, kBlock), history);
      for (Index i = 1; i < kBlock; ++i) {
        pose = stream.add(latents[first + i]);
        EXPECT_LT(relative_error(anchor.inverse().matmul(pose).slice(0, 0, 3), expected[i - 1]), 1e-5)
            << first + i;
      }
      anchor = pose;
    }
  }
}

TEST(StreamRig, RemembersThePastAndNotTheFuture) {
  const RigBackEnd back_end(Weights::seeded(1), kTiny);
  const Tensor latents = latents_of(12), changed = latents.clone();
  changed[5].neg_();
  const Tensor before = window_poses(back_end, latents), after = window_poses(back_end, changed);
  EXPECT_TRUE(after.slice(0, 0, 4).equal(before.slice(0, 0, 4)));
  EXPECT_GT(relative_error(after[10], before[10]), 1e-3);

  const Tensor thinned = window_poses(back_end, latents, History::kLong);
  EXPECT_TRUE(thinned.slice(0, 0, kRecentRigs + 1).equal(before.slice(0, 0, kRecentRigs + 1)));
  EXPECT_GT(relative_error(thinned[kRecentRigs + 1], before[kRecentRigs + 1]), 1e-4);
}

TEST(StreamRig, TakesNoMoreMemoryOverTenThousandRigs) {
  BackEndShape shape = kTiny;
  shape.bridge_layers = 1;
  const RigBackEnd back_end(Weights::seeded(1), shape);
  const Tensor latents = latents_of(7);
  RigStream stream(back_end, 24);
  const auto bytes_after = [&](int rigs) {
    for (int i = 0; i < rigs; ++i) stream.add(latents[i % 7]);
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t warm = bytes_after(100);
  EXPECT_LT(bytes_after(10'000), warm + 50'000);
}

TEST(StreamRig, WarmStartsDeeperLayersAsIdentities) {
  const std::unique_ptr<RigFrontEnd> front_end = build_front_end(Weights::seeded(1), "tiny");
  const Weights earlier = Weights::seeded(2);
  const RigBackEnd shallow(earlier, kTiny);
  BackEndShape shape = kTiny;
  shape.bridge_layers = 4;
  Checkpoint deep = new_back_end(shape, *front_end);
  warm_start(deep, earlier.checkpoint(), "earlier");
  EXPECT_LT(relative_error(window_poses(RigBackEnd({deep, "deep"}), latents_of(3)),
                           window_poses(shallow, latents_of(3))),
            1e-6);

  shape.latents = 2;
  Checkpoint fewer = new_back_end(shape, *front_end);
  warm_start(fewer, deep, "deep");
  EXPECT_TRUE(
      fewer.tensors.at("resampler.latents").equal(deep.tensors.at("resampler.latents").slice(0, 0, 2)));

  shape.width = 32;
  Checkpoint wider = new_back_end(shape, *front_end);
  EXPECT_THAT(refusal([&] { warm_start(wider, deep, "deep"); }), testing::HasSubstr("of width 32"));
}

TEST(StreamRig, WeighsItsLossAsThePaperDoes) {
  // Two cameras and one query: the anchor's second view, and the query's two. All are 2 m ahead.
  const Tensor labels = at::eye(3, 4).repeat({1, 3, 1, 1});
  labels.select(3, 3).select(2, 2).fill_(2);
  const auto loss = [&](const Tensor& predicted, RigLoss kind) {
    return rig_loss(predicted, labels, 2, kind).item<double>();
  };
  const Tensor further = labels.clone(), about = labels.clone();
  further.select(3, 3).select(2, 2).fill_(2.6);
  EXPECT_NEAR(loss(further, RigLoss::kPlain), 0.5 * 0.2 + 0.2, 1e-6);
  EXPECT_NEAR(loss(further, RigLoss::kNormalised), 0.5 * 0.2 + 0.1 + 1.5 * 5e-4, 1e-6);
  about.slice(2, 0, 2).neg_();  // half a turn
  EXPECT_NEAR(loss(about, RigLoss::kPlain), 1.5 * 5 * 4 / 9, 1e-5);
  EXPECT_NEAR(loss(about, RigLoss::kNormalised), 1.5 * 5 * std::sqrt(8.0 / 9), 1e-5);
  EXPECT_EQ(loss(100 * further, RigLoss::kNormalised), 10);
}

}  // namespace
}  // namespace anyrig::nn
