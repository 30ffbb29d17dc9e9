#pragma once

#include <optional>

#include "jobs/run_arguments.hpp"
#include "jobs/watcher.hpp"
#include "pipeline/summary.hpp"

namespace anyrig {

struct SlamOptions;

// What the flags ask of Slam. Loads the models, and throws Error for flags that contradict each other.
SlamOptions slam_options(const RunArguments& arguments);

struct FinishedRun {
  Results results;
  RunFacts facts;
};

// All of `anyrig run`, from the inputs to the files in the output folder. Empty if it was interrupted before
// a calibration was found. Throws Error.
std::optional<FinishedRun> run_job(const RunArguments& arguments, Watcher& watcher);

}  // namespace anyrig
