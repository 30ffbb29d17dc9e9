#include "cli/progress.hpp"

#include <cmath>
#include <iostream>

#include <unistd.h>

#include "io/text.hpp"

namespace anyrig {
namespace {

using namespace std::chrono_literals;

constexpr const char* kClearLine = "\r\033[K";

std::string format_duration(double duration_s) {
  const auto seconds = std::llround(std::ceil(duration_s));
  const std::string minutes = seconds < 60 ? "" : std::to_string(seconds / 60) + " min ";
  return minutes + std::to_string(seconds % 60) + " s";
}

}  // namespace

Progress::Progress(std::string label, std::int64_t total, std::int64_t before)
    : label_(std::move(label)), total_(total), before_(before), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (on_terminal_) std::cerr << kClearLine;
}

void Progress::update(std::int64_t done) {
  const Clock::time_point now = Clock::now();
  if (done <= before_ || now - shown_ < (on_terminal_ ? 100ms : 5000ms)) return;
  shown_ = now;

  const double rate =
      static_cast<double>(done - before_) / std::chrono::duration<double>(now - began_).count();
  std::string line = label_ + " " + std::to_string(done);
  if (done <= total_) line += " of " + std::to_string(total_);
  line += ", " + format_fixed(rate, rate < 10 ? 1 : 0) + " per second";
  if (done < total_) line += ", " + format_duration(static_cast<double>(total_ - done) / rate) + " left";
  std::cerr << (on_terminal_ ? kClearLine + line : line + '\n');
}

void TaskProgress::update(const std::string& task, double share) {
  if (!progress_ || task != task_) progress_.emplace(task_ = task, 100);
  progress_->update(static_cast<int>(100 * share));
}

}  // namespace anyrig
