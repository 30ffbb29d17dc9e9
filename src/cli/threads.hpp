#pragma once

#include <optional>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace anyrig {

// Does the work on so many threads, or on one for each core.
template <typename Work>
void with_threads(std::optional<int> count, const Work& work) {
  const int threads = count.value_or(tbb::this_task_arena::max_concurrency());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace anyrig
