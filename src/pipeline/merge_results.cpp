#include "pipeline/merge_results.hpp"

#include <algorithm>

#include "atlas/atlas.hpp"

namespace anyrig {
namespace {

// The merge stored its near misses with the closest first.
std::optional<MergeResults::NearMiss> near_miss_of(const Atlas& atlas, const Robot& robot) {
  const Map& map = atlas.map();
  for (const Rejection& miss : atlas.rejections()) {
    const Node* own = &map.nodes[map.seats.at(miss.new_keyframe).node];
    const Node* other = &map.nodes[map.seats.at(miss.old_keyframe).node];
    if (other->run == robot.run) std::swap(own, other);
    if (own->run == robot.run && other->group != robot.pieces.front().group)
      return {{map.runs[other->run].name, own->keyframe.time_ns, other->keyframe.time_ns, miss.reason}};
  }
  return std::nullopt;
}

MergeResults::Member member_of(const Atlas& atlas, const Robot& robot) {
  if (robot.pieces.empty()) return {};
  const Map& map = atlas.map();
  const auto has_place = [&](const Node& node) {
    return node.run == robot.run &&
           std::ranges::any_of(node.keyframe.views, [](const View& view) { return view.place.has_value(); });
  };
  return {scale_source_of(map, robot.pieces.front().group), std::ranges::any_of(map.nodes, has_place),
          map.runs[robot.run].is_dense, map.runs[robot.run].place_model.id, near_miss_of(atlas, robot)};
}

}  // namespace

MergeResults merge_results_of(const Atlas& atlas, const Store& store, const DenseProgress& progress) {
  std::vector<Robot> robots = robots_of(atlas.map(), store);
  const std::vector<std::vector<int>> groups = groups_of(robots);
  MergeResults results{map_results_of(atlas, robots.at(groups.at(0).front()), progress)};
  for (const Robot& robot : robots) results.members.push_back(member_of(atlas, robot));
  for (const std::vector<int>& group : groups) {
    results.groups.push_back({group});
    if (const auto& pieces = robots[group.front()].pieces; !pieces.empty())
      results.groups.back().loop_ends = loop_ends_of(atlas.map(), pieces.front().group);
  }
  results.robots = std::move(robots);
  return results;
}

}  // namespace anyrig
