#include "atlas/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace anyrig {
namespace {

constexpr std::size_t kMaxWaiting = 256;

// A loop between two nodes.
struct Link {
  int old = 0;
  int recent = 0;
  Similarity old_from_recent;

  Link reversed() const { return {recent, old, old_from_recent.inverse()}; }
};

Link link_of(const Map& map, const Loop& loop) {
  return {map.seats.at(loop.old_keyframe).node, map.seats.at(loop.new_keyframe).node, loop.old_from_new};
}

// Goes round both links and the paths between their ends, which must close up to what those may have drifted.
bool agree(const Map& map, const Link& a, const Link& b) {
  constexpr double kMaxTurnRad = 0.1;
  constexpr double kMaxLogScale = 0.3;
  if (map.group_of(a.old) != map.group_of(b.old) || map.group_of(a.recent) != map.group_of(b.recent))
    return false;
  const auto between = [&](int first, int second) {
    return map.world_from(first).inverse() * map.world_from(second);
  };
  const Similarity step = between(b.recent, a.recent);
  const Similarity error = a.old_from_recent.inverse() * between(a.old, b.old) * b.old_from_recent * step;
  const double path = step.rigid.translation().norm() / step.scale;
  const double slack = 0.1 * (path + 1 / map.nodes[a.recent].typical_inverse_distance);
  return error.rigid.translation().norm() < slack && error.rigid.so3().log().norm() < kMaxTurnRad &&
         std::abs(std::log(error.scale)) < kMaxLogScale;
}

}  // namespace

std::vector<Loop> Evidence::weigh(Loop loop) {
  const Link newest = link_of(map_, loop);
  waiting_.push_back(std::move(loop));
  if (waiting_.size() > kMaxWaiting) waiting_.pop_front();

  std::set<int> old_ends, recent_ends;
  const auto dissents = [&](const Loop& other) {
    const Link link = link_of(map_, other);
    // Robots that map at the same time find each other from both sides.
    for (const Link& way : {link, link.reversed()}) {
      if (!agree(map_, newest, way)) continue;
      old_ends.insert(way.old);
      recent_ends.insert(way.recent);
      return false;
    }
    return true;
  };
  const auto agreeing = std::ranges::stable_partition(waiting_, dissents);
  if (recent_ends.size() < kMinKeyframes || old_ends.size() < 2) return {};
  std::vector<Loop> loops(std::move_iterator(agreeing.begin()), std::move_iterator(agreeing.end()));
  waiting_.erase(agreeing.begin(), agreeing.end());
  return loops;
}

}  // namespace anyrig
