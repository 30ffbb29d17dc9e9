#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "fleet/endpoint.hpp"
#include "jobs/run_arguments.hpp"

namespace anyrig {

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
