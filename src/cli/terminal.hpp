#pragma once

#include <optional>

#include "cli/progress.hpp"
#include "jobs/watcher.hpp"

namespace anyrig {

struct CameraReport;

// Shows a job on standard error, and interrupts it on Ctrl-C.
class Terminal : public Watcher {
 public:
  void progress(const std::string& task, std::int64_t done, std::int64_t total) override;
  bool interrupted() override;
  void notice(const std::string& line) override;
  void warning(const std::string& line) override;

 private:
  std::string task_;
  std::int64_t done_ = 0;
  std::optional<Progress> progress_;
};

// What was found, in a line for each camera.
void print_cameras(const CameraReport& cameras);

}  // namespace anyrig
