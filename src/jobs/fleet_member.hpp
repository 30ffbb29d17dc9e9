#pragma once

#include "fleet/uplink.hpp"
#include "jobs/run_arguments.hpp"
#include "jobs/watcher.hpp"

namespace anyrig {

// A robot's uplink, which tells a watcher how it fares. Without --fleet, it does nothing.
class FleetMember {
 public:
  // Throws Error for unusable arguments, but touches no network.
  FleetMember(const FleetArguments& arguments, Watcher& watcher);

  void start(const std::filesystem::path& map_path);

  // Once the map is complete. An interruption ends the wait.
  std::optional<fleet::UplinkStatus> finish();

  // After that, if the server lacks some of the map: how much, why, and what to do.
  std::optional<std::string> shortfall() const;

 private:
  void show(const fleet::UplinkStatus& status);

  Watcher& watcher_;
  double patience_s_;
  fleet::UplinkOptions options_;
  std::filesystem::path map_path_;
  std::string shown_state_;
  fleet::Clock::time_point shown_at_;
  std::optional<fleet::Uplink> uplink_;
};

}  // namespace anyrig
