#include "nn/training/magma_lesson.hpp"

#include <iomanip>
#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include "nn/blocks/cameras.hpp"

namespace anyrig::nn {
namespace {

constexpr Index kPairsPerStep = 4;
constexpr Index kValidationPairs = 64;
// Confidence is worth raising above 1 where the error is below this share of the scene's distance.
constexpr double kConfidenceReward = 0.3;

// With a gradient at zero.
Tensor lengths(const Tensor& vectors) { return (vectors.square().sum(2) + 1e-12).sqrt(); }

// `transforms` are [batch, views, 4, 4].
Tensor move(const Tensor& transforms, const Tensor& points) {
  const Tensor top = transforms.slice(2, 0, 3);
  return (top.slice(3, 0, 3).matmul(points.flatten(3)) + top.slice(3, 3)).view(points.sizes());
}

// The directions in which each of two views' points lie from the other's camera. Unlike pixels, they exist
// for points behind it.
Tensor bearings_from_other(const Magma::Answer& answer) {
  const Tensor seen = move(transform_of_nine(answer.cameras.flip(1)), answer.points);
  return seen / lengths(seen).unsqueeze(2).clamp_min(0.1);
}

struct Attempt {
  Magma::Answer answer, truth;
};

Attempt attempt(const Magma& magma, const MagmaExamples& examples, const MagmaPairs& pairs,
                const Tensor& chosen) {
  const Tensor views = pairs.views.index_select(0, chosen).flatten();
  const auto of_views = [&](const Tensor& all) { return all.index_select(0, views).unflatten(0, {-1, 2}); };
  const Tensor own = of_views(examples.points);
  const auto [scaled, unit] = scale_for_magma(own, 1);
  const Magma::Answer answer =
      magma(scaled, {.visual = of_views(examples.tokens.visual), .pose = of_views(examples.tokens.pose)}, 1);

  const c10::Device device = answer.points.device();
  const Tensor cameras = pairs.cameras.index_select(0, chosen);
  const Tensor points = move(invert_rigid(transform_of_nine(cameras)), own) / unit;
  return {answer,
          {points.to(device), (own.select(2, 2) > 0).to(device, at::kFloat),
           at::cat({cameras.slice(2, 0, 3) / unit.flatten(2), cameras.slice(2, 3)}, 2).to(device)}};
}

std::string validate(const Magma& magma, const MagmaExamples& examples) {
  const Index count = examples.validation.views.size(0), taken = std::min(count, kValidationPairs);
  const auto [answer, truth] =
      attempt(magma, examples, examples.validation, (at::arange(taken) * count).floor_divide(taken));
  const Tensor errors = lengths(answer.points - truth.points).select(1, 1);
  const auto turn = [](const Tensor& cameras) { return unit_length(cameras.select(1, 1).slice(1, 3, 7)); };
  const Tensor angles = 2 * (turn(answer.cameras) * turn(truth.cameras)).sum(1).abs().clamp_max(1).acos();
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << "on the last recording, points are off by "
       << 100 * errors.masked_select(truth.confidence.select(1, 1) > 0).median().item<double>()
       << " % and cameras by " << angles.median().item<double>() * 180 / std::numbers::pi << " degrees";
  return text.str();
}

}  // namespace

MagmaLosses magma_losses(const Magma::Answer& answer, const Magma::Answer& truth) {
  const auto mean = [&](const Tensor& map) {
    return (map * truth.confidence).sum() / truth.confidence.sum();
  };
  const Tensor errors = lengths(answer.points - truth.points);
  return {mean(answer.confidence * errors - kConfidenceReward * answer.confidence.log()),
          (answer.cameras - truth.cameras).abs().mean(),
          mean(lengths(bearings_from_other(answer) - bearings_from_other(truth)))};
}

Lesson magma_lesson(const Magma& magma, const MagmaExamples& examples, std::uint64_t seed) {
  Lesson lesson{
      .name = "MAGMA",
      .schedule = {.warm_up_steps = 50, .peak_rate = 1e-3, .last_share = 0.01, .weight_decay = 0.05}};
  lesson.loss = [&magma, &examples, seed](int step, int /*batch*/) {
    const Index count = examples.training.views.size(0);
    const Tensor shares =
        seeded_tensor(c10::str("step ", step), kPairsPerStep, {0.5, 0.5 / std::numbers::sqrt3}, seed);
    const auto [answer, truth] =
        attempt(magma, examples, examples.training, (shares * count).to(at::kLong).clamp(0, count - 1));
    return magma_losses(answer, truth).total();
  };
  if (examples.validation.views.numel() > 0)
    lesson.validate = [&magma, &examples] { return validate(magma, examples); };
  return lesson;
}

}  // namespace anyrig::nn
