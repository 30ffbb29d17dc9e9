#include "atlas/locator.hpp"

#include <algorithm>

#include "atlas/drift.hpp"
#include "atlas/revisit.hpp"

namespace anyrig {
namespace {

constexpr int kGapNodes = 10;  // the newest nodes always look alike

}  // namespace

void Locator::note(const Submap& submap) {
  for (const Keyframe& keyframe : submap.keyframes) {
    const Seat& seat = map_.seats.at(keyframe.id);
    anchor_at(submap.piece, keyframe, seat);
    chain_ = {submap.piece, keyframe.id, keyframe.odom_from_rig};
    if (map_.node_of(keyframe.id)) places_.add(seat.node);
  }
}

std::vector<Record> Locator::locate(const Submap& recent) {
  const Keyframe& newest = recent.keyframes.back();
  const std::optional<Revisit> revisit = find_revisit(map_, newest, recent);
  if (revisit) anchor_at(recent.piece, newest, revisit->seat);

  // A few landmarks from just behind do not show that the places around have been seen again.
  const bool attached = revisit && (revisit->borrowed_share > 0.3 || is_old(revisit->seat.node));
  std::vector<Record> records;
  for (const int node : candidates(recent, attached)) {
    auto answer = registration_.relate(map_.excerpt(node, Registration::kOldRadius), recent);
    const Loop* const loop = std::get_if<Loop>(&answer);
    const std::optional<RejectionReason> doubt =
        loop != nullptr ? doubt_about(*loop, recent) : std::get<RejectionReason>(answer);
    if (!doubt) {
      anchor_at(recent.piece, newest, {node, loop->old_from_new});
      records.emplace_back(moved_onto_chain(*loop, recent));
      break;
    }
    records.emplace_back(Rejection{map_.nodes[node].keyframe.id, newest.id, *doubt});
  }
  return records;
}

std::optional<Seat> Locator::odometry_seat(int piece) const {
  return anchor_ && anchor_->piece == piece ? std::optional(anchor_->odom) : std::nullopt;
}

std::vector<Landmark> Locator::landmarks_near(const Submap& recent) const {
  const std::optional<Seat> seat = odometry_seat(recent.piece);
  if (!seat) return {};
  // The newest nodes always look most alike, but it is the old ones that stop drift.
  std::vector<int> nodes = nodes_near(recent, *seat, 3, /*old=*/false);
  std::ranges::copy(nodes_near(recent, *seat, 4, /*old=*/true), std::back_inserter(nodes));
  return landmarks_of(map_, nodes, map_.world_from(*seat).inverse());
}

bool Locator::is_old(int node) const {
  return map_.is_far_back(node, static_cast<int>(map_.nodes.size()) - 1);
}

std::vector<int> Locator::nodes_near(const Submap& recent, const Seat& seat, std::size_t count,
                                     bool old) const {
  std::vector<int> nodes = map_.neighbourhood(seat.node, Map::kNeighbourhood);
  std::erase_if(nodes, [&](int node) { return is_old(node) != old; });
  return nodes_in_view(map_, nodes, recent.keyframes.back(), recent.rig, map_.world_from(seat), count);
}

void Locator::anchor_at(int piece, const Keyframe& keyframe, const Seat& seat) {
  if (anchor_ && anchor_->keyframe > keyframe.id) return;
  anchor_ = {
      piece, keyframe.id, {seat.node, seat.node_from_frame * Similarity{keyframe.odom_from_rig.inverse()}}};
}

std::vector<int> Locator::candidates(const Submap& recent, bool attached) const {
  const int count = static_cast<int>(map_.nodes.size());
  int limit = count;
  while (limit > std::max(count - kGapNodes, 0) && map_.nodes[limit - 1].piece == recent.piece) --limit;
  const std::vector<Places::Match> matches = places_.like(recent.keyframes.back(), map_.newest_run(), limit);

  // Where the odometry tracks the map's own landmarks, the places around it are no news.
  const std::optional<Seat> seat = odometry_seat(recent.piece);
  std::vector<int> covered =
      attached ? map_.neighbourhood(seat->node, Map::kNeighbourhood) : std::vector<int>();
  const auto is_elsewhere = [&](int node) {
    return !seat || map_.group_of(node) != map_.group_of(seat->node);
  };
  std::vector<int> nodes;
  for (const auto& [node, score] : matches) {
    const float threshold = is_elsewhere(node) ? Places::kWorthJoining : Places::kWorthChecking;
    if (score < threshold || std::ranges::find(covered, node) != covered.end()) continue;
    nodes.push_back(node);
    if (std::ssize(nodes) == (seat ? 1 : 3)) break;
    for (int step = -Registration::kOldRadius; step <= Registration::kOldRadius; ++step)
      covered.push_back(node + step);
  }
  if (nodes.empty() && seat && !attached) {
    // Drift may have put an old place just beyond the reach of the odometry's own search.
    nodes = nodes_near(recent, *seat, 1, /*old=*/true);
  }
  return nodes;
}

std::optional<RejectionReason> Locator::doubt_about(const Loop& loop, const Submap& recent) const {
  const std::optional<Seat> seat = odometry_seat(recent.piece);
  const int old = map_.seats.at(loop.old_keyframe).node;
  if (!seat || map_.group_of(old) != map_.group_of(seat->node)) {
    // Nothing else can contradict a join, so it needs more evidence.
    constexpr std::size_t kMinForJoin = 30;
    return !loop.is_learned() && loop.same_landmarks.size() < kMinForJoin
               ? std::optional(RejectionReason::kFewLandmarksAgree)
               : std::nullopt;
  }
  const Seat believed{seat->node, seat->node_from_frame * Similarity{recent.keyframes.back().odom_from_rig}};
  if (drift_explains(map_, believed, {old, loop.old_from_new})) return std::nullopt;
  return RejectionReason::kTooFarForDrift;
}

// The newest keyframe reaches the map only several keyframes from now. Tying the loop to the last one that
// has lets the graph close it at once.
Loop Locator::moved_onto_chain(Loop loop, const Submap& recent) const {
  if (!chain_ || chain_->piece != recent.piece) return loop;
  const SE3 newest_from_chain = recent.keyframes.back().odom_from_rig.inverse() * chain_->odom_from_rig;
  Mat7 newest_by_chain = Mat7::Identity();  // how an error at the chain's end shows at the newest keyframe
  newest_by_chain.topLeftCorner<6, 6>() = newest_from_chain.Adj();
  newest_by_chain.topRightCorner<3, 1>() = -newest_from_chain.translation();
  loop.new_keyframe = chain_->keyframe;
  loop.old_from_new = loop.old_from_new * Similarity{newest_from_chain};
  loop.information = newest_by_chain.transpose() * loop.information * newest_by_chain / 10;
  return loop;
}

}  // namespace anyrig
