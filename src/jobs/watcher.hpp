#pragma once

#include <cstdint>
#include <string>

namespace anyrig {

// Whoever waits for a job: a terminal, or Python. This one hears nothing, and never interrupts.
class Watcher {
 public:
  virtual ~Watcher() = default;

  // `total` is 0 if it is not known.
  virtual void progress(const std::string& /*task*/, std::int64_t /*done*/, std::int64_t /*total*/) {}

  // Asked often. Once it is true, the job finishes with what it has.
  virtual bool interrupted() { return false; }

  // How the fleet fares, on any thread.
  virtual void notice(const std::string& /*line*/) {}

  virtual void warning(const std::string& /*line*/) {}
};

}  // namespace anyrig
