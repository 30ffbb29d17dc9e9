#pragma once

// What callers of the trainer need. It does not include LibTorch.

#include <cstdint>
#include <functional>
#include <string>

namespace anyrig::nn {

// AdamW's rate rises evenly over the warm-up, and then falls along half a cosine.
struct Schedule {
  int steps = 0;
  int warm_up_steps = 500;  // or a tenth of all, if that is fewer
  double peak_rate = 1e-4;
  double last_share = 0.05;  // of the peak
  double weight_decay = 0.01;
  double max_gradient_norm = 1;
  int reviews = 10;  // how often the model is validated and saved

  // Steps count from 0.
  double rate_at(int step) const;
};

struct TrainingListener {
  // How far a task is. If it returns false, the training saves its state and stops.
  std::function<bool(const std::string& task, std::int64_t done, std::int64_t total)> proceed =
      [](const std::string&, std::int64_t, std::int64_t) { return true; };
  // A line worth keeping, such as a validation's result.
  std::function<void(const std::string& line)> report = [](const std::string&) {};
};

}  // namespace anyrig::nn
