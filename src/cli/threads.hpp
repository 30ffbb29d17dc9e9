#pragma once

#include <optional>

#include <opencv2/core/utility.hpp>

#include "jobs/arena.hpp"

namespace anyrig {

// Does the work on so many threads, or on one for each core.
template <typename Work>
void with_threads(std::optional<int> count, const Work& work) {
  cv::setNumThreads(1);  // its own threads would ignore the limit, and spin beside ours
  const int threads = count.value_or(tbb::this_task_arena::max_concurrency());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  arena_of(threads).execute(work);
}

}  // namespace anyrig
