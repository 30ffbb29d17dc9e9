#pragma once

#include <deque>

#include "fleet/folder_handle.hpp"
#include "fleet/inbox.hpp"
#include "fleet/link.hpp"
#include "fleet/mapper.hpp"

namespace anyrig::fleet {

struct RobotStatus {
  std::string name;
  std::filesystem::path map_path;
  bool is_finished = false;  // it has sent all that it has
  double silence_s = 0;      // infinite if it has not been heard since the server started
  std::size_t keyframes = 0;
  std::size_t unsent = 0;  // records, when it was last heard
  std::size_t stored = 0;
  std::size_t unmapped = 0;
  std::string problem;

  bool is_connected() const;
};

// Keeps each robot's records in FOLDER/NAME/map.db, and tells it where it is among the others. Its whole
// state follows from that folder, so it may be killed at any time. Any thread may call it.
class Server {
 public:
  static constexpr std::size_t kMaxRobots = 200;

  // Throws Error if another server uses the folder, or an inbox is damaged.
  Server(const std::filesystem::path& folder, const Layers& wanted);

  // The receipt for a delivery, or for any other bytes.
  std::string respond(std::string message);

  std::vector<RobotStatus> robots() const;  // by name
  std::vector<std::vector<std::string>> groups() const { return mapper_.groups(); }

  // Why messages were turned down since the last call; only the newest few.
  std::deque<std::string> take_complaints();

 private:
  struct Robot {
    Inbox inbox;
    std::uint64_t sender = 0;
    std::optional<Clock::time_point> heard;
    std::size_t total = 0;
  };

  Receipt receive(Delivery delivery);
  void store(Inbox& inbox, Delivery& delivery);
  RobotStatus status_of(const std::string& name, const Robot& robot) const;

  std::filesystem::path folder_;
  FolderHandle lock_;
  Layers wanted_;
  mutable std::mutex mutex_;
  std::map<std::string, Robot> robots_;
  std::deque<std::string> complaints_;
  Mapper mapper_;
};

// Listens at the endpoint, or connects to the Zenoh router there. Throws Error if that has a server already.
std::unique_ptr<Link> open_server_link(const Endpoint& endpoint, Link::Role role);

}  // namespace anyrig::fleet
