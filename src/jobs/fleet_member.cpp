#include "jobs/fleet_member.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

std::string state_of(const fleet::UplinkStatus& status) {
  if (status.is_refused) return "refused: " + status.problem;
  if (!status.problem.empty()) return "trying again: " + status.problem;
  const std::size_t robots = status.frame ? status.frame->robots.size() : 1;
  return robots == 1 ? "connected, in a frame of its own"
                     : "connected, in the common frame of " + std::to_string(robots) + " robots";
}

std::string line_of(const fleet::UplinkStatus& status) {
  std::string line = "fleet: " + state_of(status);
  if (status.pose && status.problem.empty()) {
    line += ", at";
    for (const double x : status.pose->world_from_rig.translation()) line += " " + format_fixed(x, 2);
  }
  return line + " (" + std::to_string(status.delivered) + " of " + std::to_string(status.records) +
         " records delivered)";
}

}  // namespace

FleetMember::FleetMember(const FleetArguments& arguments, Watcher& watcher)
    : watcher_(watcher), patience_s_(arguments.patience_s) {
  if (!(patience_s_ >= 0)) throw Error("--fleet-wait is in seconds, and cannot be negative");
  if (!arguments.endpoint) return;
  options_ = fleet::uplink_to(fleet::Endpoint(*arguments.endpoint, arguments.tls), arguments.name);
  options_.on_status = [this](const fleet::UplinkStatus& status) { show(status); };
}

void FleetMember::start(const std::filesystem::path& map_path) {
  map_path_ = map_path;
  if (options_.connect) uplink_.emplace(map_path, options_);
}

std::optional<fleet::UplinkStatus> FleetMember::finish() {
  if (!uplink_) return std::nullopt;
  constexpr double kPatienceOnceInterruptedS = 3;
  fleet::UplinkStatus status = watcher_.interrupted()
                                   ? uplink_->finish(std::min(patience_s_, kPatienceOnceInterruptedS))
                                   : uplink_->finish(patience_s_, [this] { return watcher_.interrupted(); });
  if (status.is_delivered) watcher_.notice(line_of(status));
  return status;
}

std::optional<std::string> FleetMember::shortfall() const {
  if (!uplink_) return std::nullopt;
  const fleet::UplinkStatus status = uplink_->status();
  if (status.is_delivered) return std::nullopt;
  return "the fleet's server has confirmed " + std::to_string(status.delivered) + " of " +
         std::to_string(status.records) + " records" + (status.problem.empty() ? "" : ": " + status.problem) +
         "; `anyrig send` can send the rest of " + map_path_.string() + " later";
}

void FleetMember::show(const fleet::UplinkStatus& status) {
  const fleet::Clock::time_point now = fleet::Clock::now();
  const std::string state = state_of(status);
  if (std::exchange(shown_state_, state) == state && now - shown_at_ < std::chrono::seconds(5)) return;
  shown_at_ = now;
  watcher_.notice(line_of(status));
}

}  // namespace anyrig
