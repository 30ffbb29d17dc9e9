#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "fleet/endpoint.hpp"

namespace anyrig::fleet {

using Clock = std::chrono::steady_clock;

// A Zenoh session, as far as the fleet needs one.
class Link {
 public:
  enum class Role : std::uint8_t { kConnect, kListen };

  virtual ~Link() = default;

  // The server's answer. Empty if there is no server, the link breaks, time runs out or a stop is requested.
  virtual std::optional<std::string> ask(const std::string& message, std::chrono::milliseconds timeout,
                                         const std::stop_token& stop) = 0;

  // Makes this the server. `respond` gets one message at a time, on a thread of the link's, and must not
  // throw.
  virtual void answer(std::function<std::string(std::string)> respond) = 0;
};

// Loads the module that links Zenoh, or throws Error. The result opens links, or throws Error.
using LinkOpener = std::function<std::unique_ptr<Link>(const Endpoint&, Link::Role)>;
LinkOpener load_links();

// The module's entry point. The caller owns the result.
extern "C" Link* anyrig_open_zenoh(const Endpoint& endpoint, Link::Role role);

}  // namespace anyrig::fleet
