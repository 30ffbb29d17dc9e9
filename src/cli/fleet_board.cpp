#include "cli/fleet_board.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>

#include <unistd.h>

namespace anyrig {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxComplaints = 256;

const char* state_of(const fleet::RobotStatus& robot) {
  if (robot.is_finished) return "finished";
  return robot.is_connected() ? "connected" : "away";
}

std::string table_of(const std::vector<fleet::RobotStatus>& robots,
                     const std::vector<std::vector<std::string>>& groups) {
  if (robots.empty()) return "";
  int width = 5;
  for (const fleet::RobotStatus& robot : robots) width = std::max(width, static_cast<int>(robot.name.size()));
  std::ostringstream table;
  const auto add_row = [&](const std::string& name, const char* state, const auto&... counts) {
    table << std::left << std::setw(width + 2) << name << std::setw(9) << state << std::right;
    ((table << std::setw(11) << counts), ...);
  };
  add_row("robot", "state", "keyframes", "stored", "unsent", "unmapped");
  for (const fleet::RobotStatus& robot : robots) {
    table << '\n';
    add_row(robot.name, state_of(robot), robot.keyframes, robot.stored, robot.unsent, robot.unmapped);
    if (!robot.problem.empty()) table << "  " << robot.problem;
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    table << "\ngroup " << group + 1 << ':';
    for (const std::string& name : groups[group]) table << ' ' << name;
  }
  return table.str() + '\n';
}

}  // namespace

FleetBoard::FleetBoard() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void FleetBoard::update(fleet::Server& server, bool is_last) {
  std::string news;
  for (const std::string& complaint : server.take_complaints()) {
    if (complaints_.size() == kMaxComplaints) complaints_.clear();
    if (complaints_.insert(complaint).second) news += "turned down " + complaint + '\n';
  }
  const std::string table = table_of(server.robots(), server.groups());
  const fleet::Clock::time_point now = fleet::Clock::now();
  if (on_terminal_) {
    if (news.empty() && table == shown_) return;
    // Its rows are kept from wrapping, so that the way back up is known.
    if (!shown_.empty()) std::cerr << "\r\033[" << std::ranges::count(shown_, '\n') << "A\033[J";
    std::cerr << news + "\033[?7l" + table + "\033[?7h";
  } else {
    std::cerr << news;
    if (table == shown_ || (now - shown_at_ < 5s && !is_last)) return;
    std::cerr << table;
  }
  shown_ = table;
  shown_at_ = now;
}

}  // namespace anyrig
