#include "fleet/server.hpp"

#include <algorithm>
#include <limits>

namespace anyrig::fleet {
namespace {

constexpr double kMaxSilenceS = 3;
constexpr std::size_t kMaxComplaints = 16;

// The fault is the server's or will pass, so the robot should ask again.
class Busy : public Error {
 public:
  using Error::Error;
};

}  // namespace

bool RobotStatus::is_connected() const { return silence_s < kMaxSilenceS; }

Server::Server(const std::filesystem::path& folder, const Layers& wanted)
    : folder_(folder), lock_(folder), wanted_(wanted) {
  if (!lock_.try_lock())
    throw Error(folder.string() + " is in use by another server; stop that one, or choose another folder");
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    Inbox inbox(path);
    if (inbox.size() == 0) continue;
    const std::string name = path.filename();
    try {
      check_name(name);
    } catch (const Error& error) {
      throw Error(path.string() + ": " + error.what() + "; rename this folder, or move it away");
    }
    mapper_.announce(name, inbox.map_path(), inbox.size());
    robots_.emplace(name, Robot{std::move(inbox)});
  }
}

std::string Server::respond(std::string message) {
  const std::scoped_lock lock(mutex_);
  std::string subject = "a message";
  const auto turn_down = [&](Receipt::Verdict verdict, const std::string& reason) {
    complaints_.push_back(subject + ": " + reason);
    if (complaints_.size() > kMaxComplaints) complaints_.pop_front();
    return encode(Receipt{verdict, reason});
  };
  try {
    Delivery delivery = decode_delivery(std::move(message));
    subject = delivery.name;
    return encode(receive(std::move(delivery)));
  } catch (const Busy& error) {
    return turn_down(Receipt::Verdict::kTryLater, error.what());
  } catch (const std::exception& error) {
    return turn_down(Receipt::Verdict::kRefused, error.what());
  }
}

Receipt Server::receive(Delivery delivery) {
  const std::string& name = delivery.name;
  if (!robots_.contains(name)) {
    // A name with no records is nobody's yet.
    std::erase_if(robots_, [](const auto& entry) { return entry.second.inbox.size() == 0; });
    if (robots_.size() >= kMaxRobots)
      throw Error("the server has its limit of " + std::to_string(kMaxRobots) + " robots");
    robots_.emplace(name, Robot{Inbox(folder_ / name)});
  }
  Robot& robot = robots_.at(name);
  Inbox& inbox = robot.inbox;
  // A robot that is further on than its inbox learns here where to go back to.
  if (delivery.first > inbox.size()) return {.stored = inbox.size(), .layers = wanted_};

  if (delivery.digest != inbox.digest(delivery.first)) {
    throw Error("the name " + name +
                " belongs to another map; choose another --name, or go on from that map with --map");
  }
  // Two robots with one rig begin with the same record, so the first must not lose its name to the second.
  if (delivery.sender != robot.sender && status_of(name, robot).is_connected() && !inbox.is_finished())
    throw Busy("the name " + name + " is in use by a robot that is connected; choose another --name");

  // Its last receipt was lost, or it is making its map again.
  if (delivery.first < inbox.size())
    return {.stored = inbox.size(), .agreed = delivery.first, .layers = wanted_};

  store(inbox, delivery);
  robot.sender = delivery.sender;
  robot.heard = Clock::now();
  robot.total = delivery.total;
  const Mapper::Progress progress = mapper_.progress(name);
  return {.stored = inbox.size(),
          .agreed = inbox.size(),
          .mapped = progress.mapped,
          .layers = wanted_,
          .frame = progress.frame};
}

void Server::store(Inbox& inbox, Delivery& delivery) {
  if (delivery.layers != wanted_) delivery.records.clear();  // they were packed for an earlier server
  const auto write = [](const auto& change) {
    try {
      change();
    } catch (const std::exception& error) {
      throw Busy(std::string("the server cannot store it: ") + error.what());
    }
  };
  for (std::string& packed : delivery.records) {
    Record record;
    try {
      record = unpack(std::move(packed));
      inbox.check(record);
    } catch (const Error& error) {
      throw Error("record " + std::to_string(inbox.size() + 1) + " is unusable: " + error.what());
    }
    write([&] { inbox.append(record); });
    mapper_.announce(delivery.name, inbox.map_path(), inbox.size());
  }
  if (delivery.is_complete && delivery.total == inbox.size()) write([&] { inbox.mark_finished(); });
}

RobotStatus Server::status_of(const std::string& name, const Robot& robot) const {
  const Inbox& inbox = robot.inbox;
  const Mapper::Progress progress = mapper_.progress(name);
  return {.name = name,
          .map_path = inbox.map_path(),
          .is_finished = inbox.is_finished(),
          .silence_s = robot.heard ? std::chrono::duration<double>(Clock::now() - *robot.heard).count()
                                   : std::numeric_limits<double>::infinity(),
          .keyframes = inbox.keyframe_count(),
          .unsent = std::max(robot.total, inbox.size()) - inbox.size(),
          .stored = inbox.size(),
          .unmapped = inbox.size() - progress.mapped,
          .problem = progress.problem};
}

std::vector<RobotStatus> Server::robots() const {
  const std::scoped_lock lock(mutex_);
  std::vector<RobotStatus> statuses;
  for (const auto& [name, robot] : robots_) {
    if (robot.inbox.size() > 0) statuses.push_back(status_of(name, robot));
  }
  return statuses;
}

std::deque<std::string> Server::take_complaints() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(complaints_, {});
}

std::unique_ptr<Link> open_server_link(const Endpoint& endpoint, Link::Role role) {
  std::unique_ptr<Link> link = load_links()(endpoint, role);
  if (role == Link::Role::kConnect && link->ask(encode(Delivery{"server"}), std::chrono::seconds(3), {}))
    throw Error("another server answers through " + endpoint.locator() + "; stop it, or use another router");
  return link;
}

}  // namespace anyrig::fleet
