#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "geometry/error.hpp"

namespace anyrig {

// For work on at most so many threads, or on one for each core. Other work in the process is not affected.
inline tbb::task_arena arena_of(std::optional<int> threads) {
  if (threads && *threads < 1) throw Error("--threads must be at least 1, not " + std::to_string(*threads));
  const auto limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return {std::min(threads.value_or(tbb::this_task_arena::max_concurrency()), static_cast<int>(limit))};
}

}  // namespace anyrig
