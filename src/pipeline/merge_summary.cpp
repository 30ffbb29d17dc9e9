#include "pipeline/merge_summary.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "io/text.hpp"
#include "pipeline/summary.hpp"

namespace anyrig {
namespace {

using Json = nlohmann::ordered_json;

const char* explain(RejectionReason reason) {
  constexpr std::array kWords{"too few of their landmarks look alike",
                              "the landmarks that look alike fit no common pose",
                              "too few landmarks agree on a common pose",
                              "both are in metres, and they disagree on the place's size",
                              "it lies further off than drift could explain",
                              "too few keyframes around it agree on that pose",
                              "the images look too different"};
  return kWords.at(static_cast<std::size_t>(reason));
}

std::string why_apart(const Robot& robot, const MergeResults::Member& member) {
  if (robot.pieces.empty())
    return "robot " + robot.name + " has no poses: its run ended before it had tracked anything";
  const std::string apart =
      "robot " + robot.name + " shares no place with the largest group, and is not in its frame";
  if (!member.has_places)
    return apart + ": it was run with --odometry-only, which keeps nothing to recognise";
  if (!member.near_miss) return apart + ": nothing in it looks like another group's places";
  const auto& [other, time_ns, other_time_ns, reason] = *member.near_miss;
  return apart + ". Closest came its view at " + format_fixed(to_seconds(time_ns), 2) + " s and that of " +
         (other.empty() ? "an earlier map" : other) + " at " + format_fixed(to_seconds(other_time_ns), 2) +
         " s, but " + explain(reason);
}

Json robot_json(const Robot& robot, const MergeResults::Member& member) {
  Json pieces = Json::array();
  for (const Robot::Piece& piece : robot.pieces) pieces.push_back(piece.poses.size());
  Json closest;
  if (const auto& miss = member.near_miss) {
    closest = {{"robot", miss->other},
               {"time_s", to_seconds(miss->time_ns)},
               {"other_time_s", to_seconds(miss->other_time_ns)},
               {"refused", name_of(miss->reason)}};
  }
  return {{"name", robot.name},
          {"pieces", pieces},
          {"scale", name_of(member.scale_source)},
          {"closest", closest},
          {"clock_offsets_s", robot.cameras.clock_offsets_s},
          {"cameras", robot.cameras.summary()}};
}

}  // namespace

std::vector<std::string> warnings_of(const MergeResults& results) {
  std::vector<std::string> warnings;
  const std::vector<int>& largest = results.groups.front().robots;
  const auto is_dense = [&](int robot) { return results.members[robot].is_dense; };
  for (int i = 0; i < std::ssize(results.robots); ++i) {
    const Robot& robot = results.robots[i];
    if (std::ranges::count(largest, i) == 0 || robot.pieces.empty()) {
      warnings.push_back(why_apart(robot, results.members[i]));
    } else if (!is_dense(i) && std::ranges::any_of(largest, is_dense)) {
      warnings.push_back("robot " + robot.name +
                         " was run without --dense, so cloud.ply lacks what only it saw");
    }
    if (robot.pieces.size() > 1) {
      warnings.push_back(
          "lost tracking left " + robot.name + " in " + std::to_string(robot.pieces.size()) +
          " pieces that share no place: trajectories/ has the largest, and pieces/ the others");
    }
    if (!robot.pieces.empty() &&
        results.members[i].place_model != results.members[largest.front()].place_model) {
      warnings.push_back("robots " + robot.name + " and " + results.robots[largest.front()].name +
                         " were run with different place models, so the built-in descriptor compared them");
    }
  }
  if (results.scale_source == ScaleSource::kUnobservable)
    warnings.emplace_back("no robot of the largest group measures metres: lengths are in an arbitrary unit");
  return warnings;
}

Json summary_of(const MergeResults& results) {
  Json groups = Json::array();
  for (const MergeResults::Group& group : results.groups) {
    groups.push_back(Json::array());
    for (const int robot : group.robots) groups.back().push_back(results.robots[robot].name);
  }
  Json robots = Json::array();
  std::size_t posed = 0;
  for (std::size_t i = 0; i < results.robots.size(); ++i) {
    const Robot& robot = results.robots[i];
    robots.push_back(robot_json(robot, results.members[i]));
    posed += robot.pieces.empty() ? 0 : robot.pieces.front().poses.size();
  }
  return {{"groups", groups},
          {"posed", posed},
          {"keyframes", results.keyframes},
          {"landmarks", results.landmarks},
          {"loops", results.loops},
          {"withdrawn_loops", results.withdrawn_loops},
          {"scale", name_of(results.scale_source)},
          {"robots", robots},
          {"time_s",
           {{"mapping", results.times.mapping_s},
            {"refinement", results.times.refinement_s},
            {"dense", results.times.dense_s},
            {"wall", results.wall_s}}},
          {"warnings", warnings_of(results)}};
}

void write_summary(const std::filesystem::path& path, const MergeResults& results) {
  write_json(path, summary_of(results));
}

}  // namespace anyrig
