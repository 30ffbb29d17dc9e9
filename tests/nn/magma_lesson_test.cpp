#include "nn/training/magma_lesson.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include "nn/near.hpp"
#include "nn/training/magma_start.hpp"

namespace anyrig::nn {
namespace {

constexpr Index kSide = 28, kShift = 3;

// A camera that steps sideways along a wall, by kShift patches from each view to the next.
MagmaExamples along_a_wall(Index views) {
  const Tensor slopes =
      (at::arange(kSide) * 2 + 1 - kSide).to(at::kFloat).expand({kSide, kSide}) / (2 * kSide);
  const Tensor wall = seeded_tensor("wall", {14, 14 + kShift * views, kSmallMagma.visual_width});
  const Tensor patches = wall.unfold(1, 14, kShift).permute({1, 0, 3, 2}).flatten(1, 2).slice(0, 0, views);
  const Tensor first = at::arange(views - 1);
  const float step = kShift / 14.0F;
  const Tensor cameras = at::tensor({0.F, 0.F, 0.F, 0.F, 0.F, 0.F, 1.F, 1.F, 1.F,  //
                                     -step, 0.F, 0.F, 0.F, 0.F, 0.F, 1.F, 1.F, 1.F});
  return {{.visual = patches, .pose = seeded_tensor("pose", {views, 1, kSmallMagma.visual_width})},
          at::stack({slopes, slopes.t(), slopes.new_ones({kSide, kSide})}).expand({views, -1, -1, -1}),
          {at::stack({first, first + 1}, 1), cameras.view({1, 2, 9}).expand({views - 1, -1, -1})}};
}

TEST(MagmaLesson, EachLossSeesItsOwnMistake) {
  const MagmaExamples wall = along_a_wall(2);
  const Tensor points = wall.points.unsqueeze(0);
  const Magma::Answer truth{points, points.select(2, 2), wall.training.cameras};
  EXPECT_NEAR(magma_losses(truth, truth).total().item<double>(), 0, 1e-5);

  const MagmaLosses displaced = magma_losses({points + 0.1, truth.confidence, truth.cameras}, truth);
  EXPECT_NEAR(displaced.registration.item<double>(), 0.1 * std::sqrt(3), 1e-5);
  EXPECT_EQ(displaced.pose.item<double>(), 0);
  EXPECT_GT(displaced.consistency.item<double>(), 0.05);

  // When the cameras move with the points, the views still agree with each other.
  const Tensor followed = at::cat({truth.cameras.slice(2, 0, 3) - 0.1, truth.cameras.slice(2, 3)}, 2);
  const MagmaLosses together = magma_losses({points + 0.1, truth.confidence, followed}, truth);
  EXPECT_NEAR(together.pose.item<double>(), 0.1 / 3, 1e-6);
  EXPECT_NEAR(together.consistency.item<double>(), 0, 1e-5);
}

TEST(MagmaLesson, TheStartMatchesPatchesAndTrainingImprovesOnIt) {
  const Weights weights(small_magma_start(1), "start");
  const Magma magma(weights.trainable(), {});
  const MagmaExamples wall = along_a_wall(6);

  const auto first_two = [](const Tensor& all) { return all.slice(0, 0, 2).unsqueeze(0); };
  const Magma::Answer answer =
      magma(scale_for_magma(first_two(wall.points), 1).points,
            {.visual = first_two(wall.tokens.visual), .pose = first_two(wall.tokens.pose)}, 1);
  // Of the new view, the right edge is not in the reference.
  const Index shared = kSide - 2 * kShift;
  const Tensor across = answer.points[0][1][0].mean(0), confidence = answer.confidence[0][1].mean(0);
  EXPECT_GT((across[shared - 1] - across[0]).item<double>(), 0.4);
  EXPECT_GT(confidence.slice(0, 0, shared).min().item<double>(),
            confidence.slice(0, shared).max().item<double>());

  Lesson lesson = magma_lesson(magma, wall, 1);
  lesson.parameters = weights.parameters();
  lesson.schedule.steps = 20;
  const auto before = lesson.loss(0, 0).item<double>();
  ASSERT_TRUE(train(lesson, TemporaryFile().path));
  EXPECT_LT(lesson.loss(0, 0).item<double>(), before - 0.1);
}

}  // namespace
}  // namespace anyrig::nn
