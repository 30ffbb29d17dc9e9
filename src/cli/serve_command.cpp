#include <algorithm>
#include <iostream>
#include <thread>

#include "cli/fleet_arguments.hpp"
#include "cli/fleet_board.hpp"
#include "cli/interrupt.hpp"
#include "cli/merge_command.hpp"
#include "pipeline/output_folder.hpp"

namespace anyrig {
namespace {

// A robot that has finished still asks for its pose for a moment.
bool have_left(const std::vector<fleet::RobotStatus>& robots, int count) {
  const auto has_left = [](const fleet::RobotStatus& robot) {
    return robot.is_finished && robot.silence_s > 1;
  };
  return std::ranges::count_if(robots, has_left) >= count;
}

std::vector<fleet::RobotStatus> gather(const ServeArguments& arguments) {
  const fleet::Endpoint endpoint(arguments.router.value_or(arguments.listen), arguments.tls);
  // The link is opened before any file is touched, and must close before the server does.
  std::optional<fleet::Server> server;
  std::unique_ptr<fleet::Link> link = fleet::open_server_link(
      endpoint, arguments.router ? fleet::Link::Role::kConnect : fleet::Link::Role::kListen);
  const std::filesystem::path inboxes = arguments.output / "robots";
  if (!std::filesystem::exists(inboxes)) prepare_output_folder(arguments.output, arguments.overwrite);
  server.emplace(inboxes, fleet::Layers{arguments.dense, arguments.pictures});
  link->answer([&](std::string message) { return server->respond(std::move(message)); });

  FleetBoard board;
  if (!interrupted()) {
    std::cerr << (arguments.router ? "Serving through " : "Listening on ") + endpoint.locator() +
                     ". Ctrl-C merges the robots' maps and stops.\n";
  }
  while (!interrupted() && !(arguments.robots && have_left(server->robots(), *arguments.robots))) {
    board.update(*server);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  link.reset();
  board.update(*server, /*is_last=*/true);
  return server->robots();
}

}  // namespace

void serve_command(const ServeArguments& arguments) {
  std::vector<MergeInput> inputs;
  for (const fleet::RobotStatus& robot : gather(arguments)) {
    const auto warn = [&](const std::string& text) { std::cerr << "warning: " + robot.name + text + '\n'; };
    if (robot.keyframes == 0 || !robot.problem.empty()) {
      warn(" is left out: " + (robot.problem.empty() ? "it has sent no keyframe" : robot.problem));
      continue;
    }
    if (!robot.is_finished) warn(" has not finished; start the server again on this folder to take the rest");
    inputs.push_back({robot.name, robot.map_path});
  }
  if (inputs.empty()) {
    std::cout << "There is nothing to merge.\n";
    return;
  }
  // Any results in the folder came from these inboxes.
  merge_and_report(std::move(inputs), arguments.output, {.overwrite = true});
}

}  // namespace anyrig
