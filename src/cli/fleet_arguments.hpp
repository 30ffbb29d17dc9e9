#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "fleet/endpoint.hpp"

namespace anyrig {

// How a robot reaches its fleet, for run and send.
struct FleetArguments {
  std::optional<std::string> endpoint;
  std::optional<fleet::Tls> tls;
  std::string name;
  double patience_s = 30;
};

// anyrig send
struct SendArguments {
  std::filesystem::path run;
  FleetArguments fleet;
};
void send_command(const SendArguments& arguments);

// anyrig serve
struct ServeArguments {
  std::filesystem::path output;
  std::string listen = fleet::Endpoint::kDefault;
  std::optional<std::string> router;
  std::optional<fleet::Tls> tls;
  std::optional<int> robots;
  bool dense = false;
  bool pictures = false;
  bool overwrite = false;
};
void serve_command(const ServeArguments& arguments);

}  // namespace anyrig
