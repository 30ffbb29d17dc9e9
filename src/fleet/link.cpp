#include "fleet/link.hpp"

#include "io/module.hpp"

namespace anyrig::fleet {

LinkOpener load_links() {
  const auto open = reinterpret_cast<decltype(&anyrig_open_zenoh)>(
      load_from_module("libanyrig_zenoh.so", "anyrig_open_zenoh", "a fleet needs the Zenoh module",
                       "build anyrig where libzenohc is installed, as `make build` does"));
  return [open](const Endpoint& endpoint, Link::Role role) {
    return std::unique_ptr<Link>(open(endpoint, role));
  };
}

}  // namespace anyrig::fleet
