#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "fleet/link.hpp"
#include "fleet/outbox.hpp"
#include "fleet/uplink_status.hpp"

namespace anyrig::fleet {

struct UplinkOptions {
  std::string name;
  std::function<std::unique_ptr<Link>()> connect;      // may throw Error; it is called again later
  std::function<void(const UplinkStatus&)> on_status;  // after each attempt, on the uplink's thread; optional
};

// Throws Error if the name is unusable or there is no Zenoh module, but touches no network.
UplinkOptions uplink_to(const Endpoint& server, const std::string& name);

// Sends a map to the fleet's server as it grows. It shares nothing with the run but the file, so tracking
// never waits for it.
class Uplink {
 public:
  // The map must exist, so make the Slam first.
  Uplink(const std::filesystem::path& map_path, UplinkOptions options);

  UplinkStatus status() const;

  // Once the map is complete: waits until the server has all of it, or has taken nothing for `patience_s`, or
  // `give_up` says so. Sending then stops.
  UplinkStatus finish(double patience_s, const std::function<bool()>& give_up = {});

 private:
  void work(const std::stop_token& stop);
  bool exchange(UplinkStatus& status, bool is_complete, const std::stop_token& stop);

  UplinkOptions options_;
  Outbox outbox_;
  std::uint64_t sender_;
  std::unique_ptr<Link> link_;
  std::optional<Receipt> receipt_;  // the last, while the link has held since

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  UplinkStatus status_;
  bool is_complete_ = false;
  std::jthread thread_;
};

}  // namespace anyrig::fleet
