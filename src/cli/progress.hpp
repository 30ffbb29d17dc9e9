#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace anyrig {

// Shows on standard error how far some work is: one line that rewrites itself on a terminal and vanishes at
// the end, and an occasional plain line in a log.
class Progress {
 public:
  // Work that is resumed has some done `before`.
  Progress(std::string label, std::int64_t total, std::int64_t before = 0);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Cheap enough to call for every item.
  void update(std::int64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::int64_t total_, before_;
  bool on_terminal_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_ = began_;
};

// The same for one task after another, each with the share of it that is done.
class TaskProgress {
 public:
  void update(const std::string& task, double share);

 private:
  std::string task_;
  std::optional<Progress> progress_;
};

}  // namespace anyrig
