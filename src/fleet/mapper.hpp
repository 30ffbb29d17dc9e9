#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "fleet/messages.hpp"

namespace anyrig {
class JointAtlas;
}

namespace anyrig::fleet {

// Feeds the inboxes to one atlas on a thread of its own, so that no robot waits for another's loop to close.
class Mapper {
 public:
  struct Progress {
    std::size_t mapped = 0;  // records
    std::optional<CommonFrame> frame;
    std::string problem;  // if there is one, the robot's records are no longer mapped
  };

  Mapper();

  // The robot's inbox now holds this many records.
  void announce(const std::string& name, const std::filesystem::path& map_path, std::size_t record_count);

  Progress progress(const std::string& name) const;
  std::vector<std::vector<std::string>> groups() const;

 private:
  struct Feed {
    std::filesystem::path map_path;
    std::size_t available = 0;
    Progress progress;

    bool has_work() const { return progress.mapped < available && progress.problem.empty(); }
  };
  using Feeds = std::map<std::string, Feed>;

  void work(const std::stop_token& stop);
  void publish(const JointAtlas& atlas, const Feeds& advanced);

  mutable std::mutex mutex_;
  std::condition_variable_any announced_;
  Feeds feeds_;
  std::vector<std::vector<std::string>> groups_;
  std::jthread thread_;
};

}  // namespace anyrig::fleet
