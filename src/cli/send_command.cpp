#include "cli/fleet_arguments.hpp"
#include "cli/terminal.hpp"
#include "geometry/error.hpp"
#include "jobs/fleet_member.hpp"
#include "map/store.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

void send_command(const SendArguments& arguments) {
  Terminal terminal;
  FleetMember member(arguments.fleet, terminal);
  const std::filesystem::path map_path = map_path_of(arguments.run);
  Store::open(map_path).read([](const Record&) {});  // a damaged map is refused before any of it is sent
  member.start(map_path);
  member.finish();
  if (const auto shortfall = member.shortfall()) throw Error(*shortfall);
}

}  // namespace anyrig
