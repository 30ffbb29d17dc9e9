#pragma once

#include <span>

#include "learned/magma/view.hpp"
#include "learned/networks.hpp"
#include "learned/training.hpp"
#include "nn/training/plan.hpp"

namespace anyrig {

// Two views of one recording that overlap.
struct MagmaPair {
  int reference = 0, newcomer = 0;
  SE3 new_from_reference;
};

// What MAGMA learns from.
struct MagmaMaterial {
  std::vector<MagmaView> views;
  std::vector<MagmaPair> training, validation;
  std::string fingerprint;
};

// The part of the training that needs LibTorch. Returns false if the listener stopped it.
extern "C" bool anyrig_teach_magma(const MagmaMaterial& material, const std::filesystem::path& encoder,
                                   const TrainingOptions& options, const TrainingFolder& folder,
                                   const nn::TrainingListener& listener);

}  // namespace anyrig
