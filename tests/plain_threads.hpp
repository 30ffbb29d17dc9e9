#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

// The part of TBB that anyrig uses, on the standard library's threads. The thread sanitizer cannot see how
// TBB's own library orders tasks, and would call each hand-over a race.
namespace tbb {

// NOLINTBEGIN(readability-identifier-naming): the names are TBB's
class global_control {
 public:
  enum parameter { max_allowed_parallelism };

  global_control(parameter /*name*/, std::size_t value) : earlier_(limit_.exchange(value)) {}
  ~global_control() { limit_ = earlier_; }
  static std::size_t active_value(parameter /*name*/) { return limit_; }

 private:
  static inline std::atomic<std::size_t> limit_ = 3;
  std::size_t earlier_;
};

namespace this_task_arena {

inline thread_local int own_concurrency = 3;
inline int max_concurrency() { return own_concurrency; }
auto isolate(const auto& work) { return work(); }

}  // namespace this_task_arena

class task_arena {
 public:
  task_arena(int threads) : threads_(threads) {}
  int max_concurrency() const { return threads_; }

  auto execute(const auto& work) const {
    struct Restore {
      int earlier;
      ~Restore() { this_task_arena::own_concurrency = earlier; }
    } const restore{std::exchange(this_task_arena::own_concurrency, threads_)};
    return work();
  }

 private:
  int threads_;
};

class task_group {
 public:
  void run(auto work) {
    const task_arena arena(this_task_arena::max_concurrency());
    const std::launch when = arena.max_concurrency() > 1 ? std::launch::async : std::launch::deferred;
    tasks_.push_back(std::async(when, [arena, work] { arena.execute(work); }));
    constexpr std::size_t kMaxTasks = 32;
    if (tasks_.size() > kMaxTasks) finish_oldest();
  }
  void wait() {
    while (!tasks_.empty()) finish_oldest();
  }
  void cancel() {}

 private:
  void finish_oldest() {
    std::future<void> oldest = std::move(tasks_.front());
    tasks_.pop_front();
    oldest.get();
  }

  std::deque<std::future<void>> tasks_;
};

template <typename Index>
class blocked_range {
 public:
  blocked_range(Index begin, Index end, std::size_t /*grain*/ = 1) : begin_(begin), end_(end) {}
  Index begin() const { return begin_; }
  Index end() const { return end_; }

 private:
  Index begin_, end_;
};

struct simple_partitioner {};

// Neighbouring indices go to different threads, since they are the likeliest to share something.
template <typename Index>
void parallel_for(Index begin, Index end, const auto& body, simple_partitioner /*unused*/ = {}) {
  const Index stride = this_task_arena::max_concurrency() > 1 ? 2 : 1;
  const auto run_from = [&](Index first) {
    for (Index i = first; i < end; i += stride) body(i);
  };
  task_group others;
  if (stride > 1 && begin + 1 < end) others.run([&] { run_from(begin + 1); });
  run_from(begin);
  others.wait();
}

template <typename Index>
void parallel_for(const blocked_range<Index>& range, const auto& body) {
  parallel_for(range.begin(), range.end(), [&](Index i) { body(blocked_range<Index>(i, i + 1)); });
}

void parallel_for_each(auto& items, const auto& body) {
  parallel_for(std::size_t{0}, items.size(), [&](std::size_t i) { body(items[i]); });
}

template <typename Item>
class concurrent_queue {
 public:
  void push(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
  }
  bool try_pop(Item& item) {
    const std::scoped_lock lock(mutex_);
    if (items_.empty()) return false;
    item = std::move(items_.front());
    items_.pop_front();
    return true;
  }

 private:
  std::mutex mutex_;
  std::deque<Item> items_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace tbb
