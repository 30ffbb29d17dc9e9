#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include "learned/streamrig/learner.hpp"
#include "learned/streamrig/tensors_module.hpp"
#include "nn/rig/learning.hpp"
#include "nn/rig/stream_rig.hpp"
#include "nn/training/trainer.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;
using nn::Tensor;

class Learner : public StreamRigLearner {
 public:
  explicit Learner(const NetworkChoice& choice) : given_(load_weights(choice)), frozen_(given_) {
    if (!is_small()) use(given_);
  }

  bool is_small() const final { return given_.has("cls_token") || given_.has("embeddings.cls_token"); }

  void fit(const fs::path& file, const std::function<std::vector<cv::Mat>()>& sample) override {
    with_networks([&] {
      if (!fs::exists(file)) nn::write_safetensors(file, nn::fit_strips(given_, images_of(sample())));
      use(nn::Weights::load(file, given_.compute()));
    });
  }

  std::vector<std::any> encode(std::span<const cv::Mat> views) const override {
    return guarded([&] {
      const std::vector<Tensor> each = front_end_->encode(images_of(views).to(device())).unbind();
      return std::vector<std::any>(each.begin(), each.end());
    });
  }

  Features fuse(std::span<const std::any> encoded, const Rig& pinholes) override {
    return guarded([&] {
      std::vector<Tensor> views;
      for (const std::any& view : encoded) views.push_back(std::any_cast<Tensor>(view));
      const nn::RigCalibration calibration = calibration_of(pinholes);
      if (!codes_.defined() || !calibration.intrinsics.equal(coded_.intrinsics) ||
          !calibration.first_from_view.equal(coded_.first_from_view)) {
        codes_ = front_end_->codes(calibration);
        coded_ = calibration;
      }
      const Tensor features = front_end_->features(at::stack(views), codes_).cpu().contiguous();
      const auto* bits = static_cast<const std::uint16_t*>(features.const_data_ptr());
      return Features(bits, bits + features.numel());
    });
  }

  std::int64_t features_per_view() const override {
    return front_end_->tokens_per_view() * front_end_->width();
  }

  void start_from(const fs::path& checkpoint) override {
    with_networks([&] { earlier_ = nn::read_checkpoint(checkpoint); });
    earlier_name_ = checkpoint.string();
  }

  bool take(const Course& course, int cameras, const fs::path& state,
            const nn::TrainingListener& listener) override {
    return guarded([&] {
      nn::BackEndShape shape = nn::back_end_for(front_end_->width(), cameras);
      shape.latents = course.latents;
      shape.bridge_layers = course.bridge_layers;
      nn::Checkpoint first = nn::new_back_end(shape, *front_end_);
      if (!earlier_name_.empty()) nn::warm_start(first, earlier_, earlier_name_);
      const nn::Weights weights = nn::Weights(first, course.name, given_.compute()).trainable();
      back_end_.emplace(weights);
      history_ = history_of(course.long_history);

      const bool is_done = nn::train({.name = course.name,
                                      .fingerprint = course.fingerprint,
                                      .parameters = weights.parameters(),
                                      .schedule = course.schedule,
                                      .batches_per_step = course.batches_per_step,
                                      .loss = [&](int step, int batch) { return loss(course, step, batch); },
                                      .validate = course.validate},
                                     state, listener);
      earlier_ = weights.checkpoint();
      earlier_name_ = course.name;
      return is_done;
    });
  }

  std::vector<SE3> predict(std::span<const Sample> samples) const override {
    return guarded([&] {
      const c10::NoGradGuard no_gradients;
      const nn::Index cameras = back_end_->shape().cameras;
      const Tensor all = back_end_->window(back_end_->resample(features_of(samples)), history_);
      std::vector<SE3> poses;
      for (const Tensor& matrix : all.slice(1, cameras - 1, {}, cameras).flatten(0, 1).cpu().unbind())
        poses.push_back(pose_of(matrix));
      return poses;
    });
  }

  void save(const fs::path& path, nn::Metadata metadata) const override {
    with_networks([&] {
      nn::Checkpoint model = nn::with_front_end(earlier_, frozen_.checkpoint());
      model.metadata.merge(metadata);
      nn::write_safetensors(path, model);
    });
  }

 private:
  c10::Device device() const { return given_.compute().device; }

  void use(const nn::Weights& front_end) {
    frozen_ = front_end;
    front_end_ = nn::build_front_end(front_end);
    front_end.check_all_used();
  }

  // [samples, groups, cameras, tokens, width].
  Tensor features_of(std::span<const Sample> samples) const {
    const nn::Index cameras = back_end_->shape().cameras, count = cameras * features_per_view();
    const Tensor features = at::empty({std::ssize(samples), std::ssize(samples.front()), cameras,
                                       front_end_->tokens_per_view(), front_end_->width()},
                                      at::kBFloat16);
    auto* next = static_cast<std::uint16_t*>(features.data_ptr());
    for (const Sample& sample : samples) {
      for (const Group* group : sample)
        group->read_features(std::span(std::exchange(next, next + count), count));
    }
    return features.to(device());
  }

  Tensor loss(const Course& course, int step, int batch) const {
    const std::vector<Sample> samples = course.draw(step, batch);
    std::vector<Tensor> labels;
    labels.reserve(samples.size());
    for (const Sample& sample : samples) labels.push_back(matrices_of(labels_of(sample)).slice(1, 0, 3));
    const Tensor features =
        front_end_->varied(features_of(samples), sim::Random(course.seed).fork(step).fork(batch).bits());
    return nn::rig_loss(back_end_->window(back_end_->resample(features), history_),
                        at::stack(labels).to(device()), back_end_->shape().cameras,
                        course.has_plain_loss ? nn::RigLoss::kPlain : nn::RigLoss::kNormalised);
  }

  nn::Weights given_, frozen_;
  std::unique_ptr<nn::RigFrontEnd> front_end_;
  nn::RigCalibration coded_;
  Tensor codes_;

  nn::Checkpoint earlier_;
  std::string earlier_name_;
  std::optional<nn::RigBackEnd> back_end_;
  nn::History history_ = nn::History::kFull;
};

}  // namespace

extern "C" StreamRigLearner* anyrig_make_streamrig_learner(const NetworkChoice& front_end) {
  return guarded([&] { return new Learner(front_end); });
}

}  // namespace anyrig
