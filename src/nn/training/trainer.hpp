#pragma once

#include <filesystem>

#include "nn/tensor.hpp"
#include "nn/training/plan.hpp"

namespace anyrig::nn {

// What one model is to learn.
struct Lesson {
  std::string name;
  // Stands for the data and the settings. A state that was saved with another is not resumed.
  std::string fingerprint;
  NamedTensors parameters;  // Weights::parameters(), on any one device
  Schedule schedule;
  int batches_per_step = 1;  // their gradients are averaged
  // A scalar. Samples that follow from the two numbers alone make a resumed training exact.
  std::function<Tensor(int step, int batch)> loss;
  // Optional: says in a few words how the model does on unseen data. It runs without gradients.
  std::function<std::string()> validate;
};

// Changes the parameters in place. They and AdamW's moments are saved in `state` at each review and every few
// minutes, and a later call goes on from there. Returns false if the listener stopped it. Throws Error.
bool train(const Lesson& lesson, const std::filesystem::path& state, const TrainingListener& listener = {});

}  // namespace anyrig::nn
