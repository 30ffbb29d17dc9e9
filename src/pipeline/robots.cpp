#include "pipeline/robots.hpp"

#include <algorithm>

#include "atlas/run_poses.hpp"
#include "io/kalibr.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"
#include "pipeline/output_folder.hpp"

namespace anyrig {
namespace {

std::vector<Robot::Piece> largest_first(std::map<int, Trajectory> by_group) {
  std::vector<Robot::Piece> pieces;
  pieces.reserve(by_group.size());
  for (auto& [group, poses] : by_group) {
    std::ranges::stable_sort(poses, {}, &TimedPose::time_ns);  // they may be of several runs
    pieces.push_back({group, std::move(poses)});
  }
  std::ranges::stable_sort(pieces, std::greater{},
                           [](const Robot::Piece& piece) { return piece.poses.size(); });
  return pieces;
}

}  // namespace

std::vector<Robot> robots_of(const Map& map, const Store& store, int camera) {
  std::vector<Robot> robots;
  std::vector<std::map<int, Trajectory>> poses;
  int run = map.is_merged ? -1 : map.newest_run() - 1;
  std::optional<std::size_t> robot;
  store.read(
      [&](const Record& record) {
        if (const auto* const submap = std::get_if<Submap>(&record); submap != nullptr && robot)
          RunPoses(map, run).add_poses(*submap, poses[*robot], camera);
        if (!std::holds_alternative<RunStart>(record)) return;
        const Run& state = map.runs.at(++run);
        robot.reset();
        if (map.is_merged && (state.name.empty() || run < map.first_open_run)) return;
        robot = std::ranges::find(robots, state.name, &Robot::name) - robots.begin();
        robots.resize(std::max(robots.size(), *robot + 1));
        poses.resize(robots.size());
        robots[*robot] = {state.name, run, {state.rig, state.trust, state.clock_offsets_s}};
        robots[*robot].cameras.follow(state.solved);
      },
      /*last_run_only=*/!map.is_merged);
  for (std::size_t i = 0; i < robots.size(); ++i) robots[i].pieces = largest_first(std::move(poses[i]));
  return robots;
}

std::vector<std::vector<int>> groups_of(std::span<const Robot> robots) {
  std::vector<std::vector<int>> groups;
  for (int index = 0; index < std::ssize(robots); ++index) {
    const auto shares_world = [&](const std::vector<int>& group) {
      const auto& own = robots[index].pieces;
      const auto& others = robots[group.front()].pieces;
      return !own.empty() && !others.empty() && own.front().group == others.front().group;
    };
    const auto found = std::ranges::find_if(groups, shares_world);
    (found == groups.end() ? groups.emplace_back() : *found).push_back(index);
  }
  const auto size_of = [&](const std::vector<int>& group) {
    std::size_t poses = 0;
    for (const int index : group)
      poses += robots[index].pieces.empty() ? 0 : robots[index].pieces.front().poses.size();
    return std::pair(group.size(), poses);
  };
  std::ranges::stable_sort(groups, std::greater{}, size_of);
  return groups;
}

void write_robots(const std::filesystem::path& folder, std::span<const Robot> robots) {
  const auto made_way_for = [](std::filesystem::path path) {
    create_folder(path.parent_path());
    return path;
  };
  for (const Robot& robot : robots) {
    write_tum(made_way_for(trajectory_path(folder, robot.name, 0)),
              robot.pieces.empty() ? Trajectory() : robot.pieces.front().poses);
    for (int piece = 1; piece < std::ssize(robot.pieces); ++piece)
      write_tum(made_way_for(trajectory_path(folder, robot.name, piece)), robot.pieces[piece].poses);
    write_kalibr(made_way_for(rig_path(folder, robot.name)), robot.cameras.rig);
  }
}

}  // namespace anyrig
