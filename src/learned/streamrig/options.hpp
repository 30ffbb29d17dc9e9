#pragma once

#include "learned/training.hpp"

namespace anyrig {

// What is left empty suits the front end.
struct StreamRigOptions {
  TrainingOptions training;  // its steps are Stage II's
  std::optional<int> first_stage_steps;
  std::optional<std::filesystem::path> start;  // a back end to go on from, in place of Stage I
  std::optional<int> longest_window;           // in rigs
  std::optional<int> max_gap;                  // in frames
  bool long_history = false;
};

}  // namespace anyrig
