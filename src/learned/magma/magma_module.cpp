#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include "learned/bridge_module.hpp"
#include "learned/magma/material.hpp"
#include "learned/magma/network.hpp"
#include "nn/catalogue.hpp"
#include "nn/models/magma_eyes.hpp"
#include "nn/training/magma_lesson.hpp"
#include "nn/training/magma_start.hpp"

namespace anyrig {
namespace {

using nn::Index;
using nn::Tensor;

// [3, side, side].
Tensor points_tensor(const cv::Mat3f& points) {
  return at::from_blob(points.data, {points.rows, points.cols, 3}).permute({2, 0, 1}).contiguous();
}

cv::Mat3f points_mat(const Tensor& points) { return to_mat(points.permute({1, 2, 0}).flatten(1)).reshape(3); }

Tensor square_tensor(const cv::Mat& image, Index side) { return to_tensor(image, {side, side}); }

// Along their first axes.
nn::MagmaTokens concatenate(std::span<const nn::MagmaTokens> parts) {
  nn::MagmaTokens whole;
  for (const auto kind : {&nn::MagmaTokens::visual, &nn::MagmaTokens::place, &nn::MagmaTokens::pose}) {
    std::vector<Tensor> tensors;
    for (const nn::MagmaTokens& part : parts) tensors.push_back(part.*kind);
    if (tensors.front().defined()) whole.*kind = at::cat(tensors);
  }
  return whole;
}

nn::MagmaTokens each(const nn::MagmaTokens& tokens, const std::function<Tensor(const Tensor&)>& change) {
  return {change(tokens.visual), tokens.place.defined() ? change(tokens.place) : Tensor(),
          change(tokens.pose)};
}

nn::Weights backbone_beside(NetworkChoice choice, const char* name) {
  const std::string magma = choice.weights.string();
  if (!std::filesystem::exists(choice.weights.replace_filename(name))) {
    throw Error(magma + " needs its backbone " + choice.weights.string() +
                ", which is missing; see docs/models.md for where its makers publish it");
  }
  return load_weights(choice);
}

class LoadedMagma final : public MagmaNetwork {
 public:
  LoadedMagma(const NetworkChoice& choice, const nn::Weights& weights)
      : magma_(nn::load_as<nn::Magma>(weights, "MAGMA")) {
    if (weights.has("eyes")) {
      eyes_ = nn::own_eyes(weights / "eyes", magma_->shape());
      return;
    }
    const nn::Weights omega = backbone_beside(choice, "vggt_omega_1b_416_reproduce.pt");
    eyes_ = nn::published_eyes(omega, backbone_beside(choice, "dino_salad_2048_64.ckpt"), magma_->shape());
  }

  int image_side() const override { return static_cast<int>(eyes_->side()); }
  int map_side() const override { return static_cast<int>(magma_->side()); }
  int max_views() const override { return static_cast<int>(magma_->shape().views); }

  std::vector<Sight> look(std::span<const cv::Mat> images) override {
    std::vector<Sight> sights;
    with_networks([&] {
      std::vector<Tensor> squares;
      for (const cv::Mat& image : images) squares.push_back(square_tensor(image, eyes_->side()));
      const nn::MagmaEyes::Sight seen = eyes_->look(at::stack(squares));
      for (Index i = 0; i < std::ssize(images); ++i) {
        sights.push_back({each(seen.tokens, [&](const Tensor& all) { return all.narrow(0, i, 1); }),
                          seen.depth.defined() ? to_mat(seen.depth[i]) : cv::Mat()});
      }
    });
    return sights;
  }

  std::vector<Placed> place(std::span<const Sight> references, std::span<const Sight> newcomers) override {
    std::vector<Placed> placed;
    with_networks([&] {
      std::vector<Tensor> points;
      std::vector<nn::MagmaTokens> tokens;
      for (const std::span<const Sight> side : {references, newcomers}) {
        for (const Sight& sight : side) {
          points.push_back(points_tensor(sight.points));
          tokens.push_back(std::any_cast<nn::MagmaTokens>(sight.tokens));
        }
      }
      const Index known = std::ssize(references);
      const auto [scaled, unit] = nn::scale_for_magma(at::stack(points).unsqueeze(0), known);
      const nn::Magma::Answer answer = (*magma_)(
          scaled, each(concatenate(tokens), [](const Tensor& all) { return all.unsqueeze(0); }), known);
      for (Index i = known; i < std::ssize(points); ++i)
        placed.push_back(
            {points_mat(answer.points[0][i] * unit.item<double>()), to_mat(answer.confidence[0][i])});
    });
    return placed;
  }

 private:
  std::unique_ptr<nn::Magma> magma_;
  std::unique_ptr<nn::MagmaEyes> eyes_;
};

nn::Checkpoint fit_eyes(const MagmaMaterial& material, const std::filesystem::path& encoder,
                        const nn::Compute& compute) {
  constexpr std::size_t kSample = 256;
  std::vector<Tensor> sample;
  for (std::size_t i = 0; i < material.views.size(); i += (material.views.size() + kSample - 1) / kSample)
    sample.push_back(square_tensor(material.views[i].image(), nn::own_eyes_side(nn::kSmallMagma)));
  return nn::fit_own_eyes(nn::read_checkpoint(encoder), encoder.string(), compute, sample, nn::kSmallMagma);
}

nn::MagmaPairs pair_tensors(const MagmaMaterial& material, std::span<const MagmaPair> pairs) {
  std::vector<Index> views;
  std::vector<double> cameras;
  for (const auto& [reference, newcomer, new_from_reference] : pairs) {
    for (const auto& [view, pose] : {std::pair(reference, SE3()), std::pair(newcomer, new_from_reference)}) {
      const Eigen::Vector4d turn =
          pose.unit_quaternion().coeffs() * std::copysign(1, pose.unit_quaternion().w());
      const Vec3& shift = pose.translation();
      const double angle_rad = material.views[view].field_of_view_rad();
      views.push_back(view);
      cameras.insert(cameras.end(), {shift[0], shift[1], shift[2], turn[0], turn[1], turn[2], turn[3],
                                     angle_rad, angle_rad});
    }
  }
  return {at::tensor(views).view({std::ssize(pairs), 2}),
          at::tensor(cameras).to(at::kFloat).view({std::ssize(pairs), 2, 9})};
}

// Empty if the listener stopped it.
std::optional<nn::MagmaExamples> examples_of(const MagmaMaterial& material, nn::MagmaEyes& eyes, int side,
                                             const nn::TrainingListener& listener) {
  std::vector<nn::MagmaTokens> tokens;
  std::vector<Tensor> points;
  for (const MagmaView& view : material.views) {
    const nn::MagmaEyes::Sight seen = eyes.look(square_tensor(view.image(), eyes.side()).unsqueeze(0));
    tokens.push_back(each(seen.tokens, &Tensor::cpu));
    points.push_back(points_tensor(view.point_map(view.depth(side))));
    if (!listener.proceed("features", std::ssize(points), std::ssize(material.views))) return std::nullopt;
  }
  return {{concatenate(tokens), at::stack(points), pair_tensors(material, material.training),
           pair_tensors(material, material.validation)}};
}

bool teach(const MagmaMaterial& material, const std::filesystem::path& encoder,
           const TrainingOptions& options, const TrainingFolder& folder,
           const nn::TrainingListener& listener) {
  constexpr int kSteps = 4000;
  const nn::Compute compute = nn::choose_compute(options.device, options.precision);
  const nn::Checkpoint eyes = fit_eyes(material, encoder, compute);
  const nn::Weights weights(nn::small_magma_start(options.seed), "the untrained MAGMA", compute);
  const nn::Magma magma(weights.trainable(), {});
  const std::optional<nn::MagmaExamples> examples =
      examples_of(material, *nn::own_eyes({eyes, encoder.string(), compute}, magma.shape()),
                  static_cast<int>(magma.side()), listener);
  if (!examples) return false;

  nn::Lesson lesson = nn::magma_lesson(magma, *examples, options.seed);
  lesson.parameters = weights.parameters();
  lesson.fingerprint = c10::str(material.fingerprint, '/', options.seed);
  lesson.schedule.steps = options.steps.value_or(kSteps);
  if (!nn::train(lesson, folder.state("magma"), listener)) return false;

  nn::Checkpoint model = weights.checkpoint();
  for (const auto& [name, tensor] : eyes.tensors) model.tensors["eyes." + name] = tensor;
  nn::write_safetensors(folder.model(), model);
  return true;
}

}  // namespace

MagmaNetwork* anyrig_load_magma(const NetworkChoice& choice) {
  std::unique_ptr<MagmaNetwork> network;
  with_networks([&] {
    const nn::Weights weights = load_weights(choice);
    if (nn::architecture_of(weights).name == "magma")
      network = std::make_unique<LoadedMagma>(choice, weights);
  });
  return network.release();
}

bool anyrig_teach_magma(const MagmaMaterial& material, const std::filesystem::path& encoder,
                        const TrainingOptions& options, const TrainingFolder& folder,
                        const nn::TrainingListener& listener) {
  bool finished = false;
  with_networks([&] { finished = teach(material, encoder, options, folder, listener); });
  return finished;
}

}  // namespace anyrig
