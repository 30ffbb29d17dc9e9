#pragma once

#include "cli/fleet_arguments.hpp"
#include "fleet/uplink.hpp"

namespace anyrig {

// A robot's uplink, which tells the user on standard error how it fares. Without --fleet, it does nothing.
class FleetMember {
 public:
  // Throws Error for unusable arguments, but touches no network.
  explicit FleetMember(const FleetArguments& arguments);

  void start(const std::filesystem::path& map_path);

  // Once the map is complete. Ctrl-C ends the wait.
  std::optional<fleet::UplinkStatus> finish();

  // After that, if the server lacks some of the map: how much, why, and what to do.
  std::optional<std::string> shortfall() const;

 private:
  void show(const fleet::UplinkStatus& status);

  double patience_s_;
  fleet::UplinkOptions options_;
  std::filesystem::path map_path_;
  std::string shown_state_;
  fleet::Clock::time_point shown_at_;
  std::optional<fleet::Uplink> uplink_;
};

}  // namespace anyrig
