#pragma once

#include <functional>
#include <vector>

#include "learned/streamrig/options.hpp"
#include "nn/training/plan.hpp"

namespace anyrig {

// Gives a training its threads, shows its progress and reports, and stops it at Ctrl-C. It says whether it
// finished.
void run_training(std::optional<int> threads,
                  const std::function<bool(const nn::TrainingListener&)>& training);

// anyrig train streamrig
struct TrainStreamRigArguments {
  std::vector<std::filesystem::path> recordings, unseen;
  std::vector<std::filesystem::path> calibration;
  std::vector<std::filesystem::path> poses;  // none, or one for each of the above
  std::string front_end = "facebook/dinov2-small";
  std::optional<int> threads;
  StreamRigOptions options;
};
void train_streamrig_command(const TrainStreamRigArguments& arguments);

// anyrig train magma
struct TrainMagmaArguments {
  std::vector<std::filesystem::path> recordings;
  std::vector<std::filesystem::path> calibration;
  std::optional<double> depth_units_per_m;
  std::string encoder = "facebook/dinov2-small";
  std::optional<int> threads;
  TrainingOptions options;
};
void train_magma_command(const TrainMagmaArguments& arguments);

}  // namespace anyrig
