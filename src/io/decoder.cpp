#include "io/decoder.hpp"

#include <atomic>
#include <future>

#include <tbb/concurrent_queue.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace anyrig {
namespace {

// Whoever claims a job runs it at once, so waiting for a claimed job cannot deadlock.
class Job {
 public:
  explicit Job(Decoder::Pixels decode) : task_(std::move(decode)), result_(task_.get_future()) {}

  void run_unless_claimed() {
    if (!claimed_.test_and_set()) task_();
  }
  bool is_done() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  cv::Mat wait() const { return result_.get(); }

 private:
  std::atomic_flag claimed_;
  std::packaged_task<cv::Mat()> task_;
  std::shared_future<cv::Mat> result_;
};

using Backlog = tbb::concurrent_queue<std::weak_ptr<Job>>;

bool run_oldest(Backlog& backlog) {
  std::weak_ptr<Job> oldest;
  if (!backlog.try_pop(oldest)) return false;
  if (const std::shared_ptr<Job> job = oldest.lock()) job->run_unless_claimed();
  return true;
}

}  // namespace

struct Decoder::Tasks {
  std::shared_ptr<Backlog> backlog = std::make_shared<Backlog>();
  tbb::task_group group;
};

Decoder::Decoder() : tasks_(std::make_unique<Tasks>()) {}

Decoder::~Decoder() {
  tasks_->group.cancel();
  tasks_->group.wait();
}

int Decoder::threads() {
  const std::size_t limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(tbb::this_task_arena::max_concurrency(), static_cast<int>(limit));
}

Decoder::Pixels Decoder::submit(Pixels decode, bool ahead) {
  const auto job = std::make_shared<Job>(std::move(decode));
  const std::shared_ptr<Backlog>& backlog = tasks_->backlog;
  if (ahead && threads() > 1) {
    backlog->push(job);
    tasks_->group.run([backlog] { run_oldest(*backlog); });
  }
  return [job, backlog] {
    job->run_unless_claimed();
    // Rather than idle while another thread finishes this image, decode a later one.
    while (!job->is_done() && run_oldest(*backlog)) continue;
    return job->wait();
  };
}

}  // namespace anyrig
