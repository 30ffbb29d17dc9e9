#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace anyrig {

// What was wrong with a recording. Safe on any thread, and the text does not depend on who reported first.
class Warnings {
 public:
  enum class Reason { kMissing, kUnreadable, kOutOfOrder };

  void add(std::string text);
  // A frame counts once, however often it is reported.
  void skip_frame(const std::string& name, Reason reason);

  // All skipped frames share one line.
  std::vector<std::string> lines() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> texts_;
  std::map<std::string, Reason> skipped_;
};

}  // namespace anyrig
