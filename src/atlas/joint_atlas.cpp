#include "atlas/joint_atlas.hpp"

#include <algorithm>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

// More ties than this would only make the graph slower to solve.
constexpr int kStride = 6;

}  // namespace

JointAtlas::JointAtlas(AtlasOptions options)
    : options_(std::move(options)), matchmaker_(map_, *options_.registration, kStride) {}

void JointAtlas::add(const std::string& name, Record record) {
  Robot& robot = robots_.try_emplace(name, Robot{static_cast<int>(robots_.size())}).first->second;
  auto* const submap = std::get_if<Submap>(&record);
  if (auto* const start = std::get_if<RunStart>(&record)) {
    map_.runs.push_back({std::move(*start)});
    robot.run = map_.newest_run();
    matchmaker_.add_run(robot.number);
  } else if (!robot.run) {
    throw Error("a robot's first record must start a run");
  } else if (submap != nullptr && !submap->keyframes.empty()) {
    const int piece = submap->piece;
    robot.renumbering.apply(record, numbering_);
    add(robot, *submap);
    robot.piece = piece;
  } else if (const auto* const loop = std::get_if<Loop>(&record)) {
    robot.renumbering.apply(record, numbering_);
    builder_.add(*loop);
  }
}

void JointAtlas::add(Robot& robot, Submap& submap) {
  const int run = robot.run.value_or(0);
  if (map_.runs[run].unit_is_spacing) {
    submap.scale_source = ScaleSource::kUnobservable;
    for (Keyframe& keyframe : submap.keyframes) keyframe.scale_sigma = Keyframe().scale_sigma;
  }
  builder_.add(submap, run);
  const Keyframe& newest = submap.keyframes.back();
  const Seat& seat = map_.seats.at(newest.id);
  robot.odometry = {seat.node, seat.node_from_frame * Similarity{newest.odom_from_rig.inverse()}};
  while (met_ < std::ssize(map_.nodes)) {
    for (const Loop& loop : matchmaker_.meet(met_++)) builder_.add(loop);
  }
}

std::optional<JointAtlas::Placement> JointAtlas::correction(const std::string& name) const {
  const auto robot = robots_.find(name);
  const std::optional<Seat> seat = robot == robots_.end() ? std::nullopt : robot->second.odometry;
  if (!seat) return std::nullopt;
  return Placement{robot->second.piece, {map_.group_of(seat->node), map_.world_from(*seat)}};
}

std::vector<std::vector<std::string>> JointAtlas::groups() const {
  std::vector<std::vector<std::string>> groups;
  std::map<int, std::size_t> indices;
  for (const auto& [name, robot] : robots_) {
    const int group = robot.odometry ? map_.group_of(robot.odometry->node) : -1 - robot.number;
    const auto [index, is_new] = indices.try_emplace(group, groups.size());
    if (is_new) groups.emplace_back();
    groups[index->second].push_back(name);
  }
  return groups;
}

}  // namespace anyrig
