#include "nn/training/trainer.hpp"

#include <chrono>
#include <cmath>
#include <iomanip>
#include <numbers>

#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include "nn/error.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kSavePeriod = std::chrono::minutes(3);
constexpr int kMaxFailuresInRow = 20;

class AdamW {
 public:
  explicit AdamW(const Lesson& lesson) : lesson_(lesson) {
    for (const auto& [name, parameter] : lesson.parameters) {
      parameters_.push_back(state_["parameter." + name] = parameter);
      means_.push_back(state_["mean." + name] = parameter.new_zeros(parameter.sizes()));
      squares_.push_back(state_["square." + name] = parameter.new_zeros(parameter.sizes()));
    }
  }

  // Spends the gradients. If they are not finite, changes nothing and returns false.
  bool update(int step) {
    const c10::NoGradGuard no_gradients;
    const Schedule& schedule = lesson_.schedule;
    std::vector<Tensor> gradients;
    for (const Tensor& parameter : parameters_) {
      const Tensor gradient = std::exchange(parameter.mutable_grad(), {});
      gradients.push_back(gradient.defined() ? gradient : parameter.new_zeros(parameter.sizes()));
    }
    const auto norm = at::stack(at::_foreach_norm(gradients)).norm().item<double>();
    if (!std::isfinite(norm)) return false;
    if (norm > schedule.max_gradient_norm) at::_foreach_mul_(gradients, schedule.max_gradient_norm / norm);
    const std::vector counts(parameters_.size(), parameters_.front().new_full({}, step + 1));
    at::_fused_adamw_(parameters_, gradients, means_, squares_, {}, counts, schedule.rate_at(step), 0.9,
                      0.999, schedule.weight_decay, 1e-8, /*amsgrad=*/false, /*maximize=*/false);
    return true;
  }

  void save(const std::filesystem::path& path, int steps_done) const {
    write_safetensors(path,
                      {state_, {{"fingerprint", fingerprint()}, {"steps", std::to_string(steps_done)}}});
  }

  // Returns the steps done.
  int restore(const std::filesystem::path& path) const {
    const Weights saved = Weights::load(path);
    if (saved.metadata()["fingerprint"] != fingerprint()) {
      throw Error(
          path.string() +
          " is from a training with other data or settings; repeat those to resume it, choose another "
          "folder, or add --overwrite to start again");
    }
    const c10::NoGradGuard no_gradients;
    for (const auto& [name, tensor] : state_) tensor.copy_(saved.get(name, tensor.sizes()));
    return static_cast<int>(saved.setting("steps", 0, 0));
  }

 private:
  std::string fingerprint() const { return c10::str(lesson_.fingerprint, '/', lesson_.schedule.steps); }

  const Lesson& lesson_;
  std::vector<Tensor> parameters_, means_, squares_;
  NamedTensors state_;  // the same tensors
};

double gather_gradients(const Lesson& lesson, int step) {
  double total = 0;
  for (int batch = 0; batch < lesson.batches_per_step; ++batch) {
    const Tensor share = lesson.loss(step, batch) / lesson.batches_per_step;
    share.backward();
    total += share.item<double>();
  }
  return total;
}

bool is_review(const Schedule& schedule, Index done) {
  return done * schedule.reviews / schedule.steps != (done - 1) * schedule.reviews / schedule.steps;
}

std::string review(const Lesson& lesson, int done, double mean_loss) {
  const c10::NoGradGuard no_gradients;
  std::ostringstream line;
  line << lesson.name << ", step " << done << ": loss " << std::setprecision(3) << mean_loss;
  if (lesson.validate) line << "; " << lesson.validate();
  return line.str();
}

}  // namespace

double Schedule::rate_at(int step) const {
  const int rise = std::min(warm_up_steps, steps / 10);
  if (step < rise) return peak_rate * step / rise;
  const double share = static_cast<double>(step - rise) / (steps - rise);
  return peak_rate * std::lerp(last_share, 1.0, (1 + std::cos(std::numbers::pi * share)) / 2);
}

bool train(const Lesson& lesson, const std::filesystem::path& state, const TrainingListener& listener) {
  const Schedule& schedule = lesson.schedule;
  AdamW optimiser(lesson);
  int done = std::filesystem::exists(state) ? optimiser.restore(state) : 0;
  if (done > 0) listener.report(c10::str(lesson.name, " resumes after step ", done));

  Clock::time_point saved = Clock::now();
  double loss_sum = 0;
  int loss_count = 0, failures = 0;
  while (done < schedule.steps) {
    const double loss = gather_gradients(lesson, done);
    if (optimiser.update(done++)) {
      loss_sum += loss;
      ++loss_count;
      failures = 0;
    } else if (++failures == std::min(kMaxFailuresInRow, schedule.steps)) {
      throw Error(c10::str(lesson.name, ": the gradients at step ", done,
                           " and before are not finite; check the labels, or try --precision fp32"));
    }
    const bool stops = !listener.proceed(lesson.name, done, schedule.steps);
    const bool reviews = is_review(schedule, done);
    if (stops || reviews || Clock::now() - saved > kSavePeriod) {
      optimiser.save(state, done);
      saved = Clock::now();
    }
    if (stops) return false;
    if (reviews)
      listener.report(review(lesson, done, std::exchange(loss_sum, 0) / std::exchange(loss_count, 0)));
  }
  return true;
}

}  // namespace anyrig::nn
