// fleet_intake NEW_FOLDER RUN...: what a fleet's server spends on each submap as its map grows. The runs take
// turns, and each submap is unpacked, checked, stored and mapped before the next is sent.

#include <cstdio>
#include <numeric>
#include <thread>

#include "fleet/outbox.hpp"
#include "fleet/server.hpp"
#include "pipeline/results.hpp"

namespace anyrig::fleet {
namespace {

struct Robot {
  std::vector<std::string> messages;  // a submap fills one; the last has the solution
  double duration_s = 0;
};

Robot robot_of(const std::filesystem::path& run, const std::string& name) {
  Outbox outbox(map_path_of(run), name);
  while (!outbox.catch_up()) continue;
  Robot robot;
  std::optional<TimeNs> start_ns;
  for (std::size_t sent = 0; sent < outbox.size();) {
    const Delivery delivery = outbox.delivery_after(sent, Layers());
    sent += delivery.records.size();
    robot.messages.push_back(encode(delivery));
    const Record last = unpack(delivery.records.back());
    const auto* const submap = std::get_if<Submap>(&last);
    if (submap == nullptr) continue;
    start_ns = start_ns.value_or(submap->keyframes.front().time_ns);
    robot.duration_s = to_seconds(submap->keyframes.back().time_ns - *start_ns);
  }
  return robot;
}

double time_s(Server& server, const std::string& message) {
  const Clock::time_point began = Clock::now();
  const Receipt receipt = decode_receipt(server.respond(message));
  if (receipt.verdict != Receipt::Verdict::kAccepted) throw Error(receipt.reason);
  const auto is_behind = [](const RobotStatus& robot) {
    if (!robot.problem.empty()) throw Error(robot.problem);
    return robot.unmapped > 0;
  };
  while (std::ranges::any_of(server.robots(), is_behind))
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  return std::chrono::duration<double>(Clock::now() - began).count();
}

void report(const char* folder, std::span<char*> runs) {
  std::vector<Robot> robots;
  for (const char* run : runs) robots.push_back(robot_of(run, std::to_string(robots.size())));
  const Robot& longest =
      *std::ranges::max_element(robots, {}, [](const Robot& r) { return r.messages.size(); });

  Server server(folder, {});
  std::vector<double> costs_s;
  std::size_t bytes = 0;
  for (std::size_t turn = 0; turn < longest.messages.size(); ++turn) {
    for (const Robot& robot : robots) {
      if (turn >= robot.messages.size()) continue;
      costs_s.push_back(time_s(server, robot.messages[turn]));
      bytes += robot.messages[turn].size();
    }
  }
  const auto total_s = [&](std::size_t first, std::size_t last) {
    return std::accumulate(costs_s.data() + first, costs_s.data() + last, 0.0);
  };
  const std::size_t count = costs_s.size();
  std::printf(
      "%zu messages, %.2f MB, %zu groups: %.1f s for %.1f s of driving\nms per message, by tenth:", count,
      static_cast<double>(bytes) / 1e6, server.groups().size(), total_s(0, count), longest.duration_s);
  for (std::size_t tenth = 0; tenth < 10 && count >= 10; ++tenth) {
    const std::size_t first = count * tenth / 10, last = count * (tenth + 1) / 10;
    std::printf(" %.0f", 1e3 * total_s(first, last) / static_cast<double>(last - first));
  }
  std::puts("");
}

}  // namespace
}  // namespace anyrig::fleet

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: fleet_intake NEW_FOLDER RUN...");
  anyrig::fleet::report(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
