#pragma once

#include <set>

#include "fleet/server.hpp"

namespace anyrig {

// Shows a server's robots and groups on standard error: a table that redraws itself on a terminal, and is
// repeated in a log when it has changed. Above it go the messages that were turned down.
class FleetBoard {
 public:
  FleetBoard();

  // Cheap enough to call several times a second.
  void update(fleet::Server& server, bool is_last = false);

 private:
  bool on_terminal_;
  std::string shown_;
  fleet::Clock::time_point shown_at_;
  std::set<std::string> complaints_;  // shown lately
};

}  // namespace anyrig
