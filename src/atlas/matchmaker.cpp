#include "atlas/matchmaker.hpp"

#include <algorithm>
#include <array>

#include "atlas/drift.hpp"
#include "atlas/revisit.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMaxJoinAttempts = 2;  // for one node
constexpr int kMaxUntied = 10;               // nodes, after which two paths are taken to have parted

int checks_passed(RejectionReason reason) {
  using enum RejectionReason;
  constexpr std::array kOrder{kLooksDifferent,  kFewMatches,       kNoCommonPose,  kFewLandmarksAgree,
                              kMotionDisagrees, kPicturesDisagree, kScalesDisagree};
  return static_cast<int>(std::ranges::find(kOrder, reason) - kOrder.begin());
}

}  // namespace

std::vector<Loop> Matchmaker::meet(int node) {
  Submap around = map_.excerpt(node, 1);
  std::ranges::reverse(around.keyframes);  // a registration places the last
  std::vector<Loop> loops;
  for (const Places::Match& match : candidates(node, around)) {
    auto answer = registration_.relate(map_.excerpt(match.node, Registration::kOldRadius), around);
    Loop* const loop = std::get_if<Loop>(&answer);
    if (loop == nullptr) {
      note_miss(node, match, std::get<RejectionReason>(answer));
    } else if (map_.group_of(node) == map_.group_of(match.node) &&
               drift_explains(map_, {node}, {match.node, loop->old_from_new})) {
      ties_[map_.nodes[node].piece] = {map_.nodes[node].rank, match.node};
      loops.push_back(std::move(*loop));
    } else {
      // It would join two worlds, or it contradicts an earlier join. The graph keeps the side with more
      // loops.
      note_miss(node, match, RejectionReason::kUnconfirmed);
      std::ranges::move(evidence_.weigh(std::move(*loop)), std::back_inserter(loops));
    }
  }
  places_.add(node);
  return loops;
}

// The best place in the node's own world, and the best few in others.
std::vector<Places::Match> Matchmaker::candidates(int node, const Submap& around) {
  const Node& here = map_.nodes[node];
  const auto is_stranger = [&](int other) { return are_strangers(node, other); };
  const auto tie = ties_.find(here.piece);
  const int untied = tie == ties_.end() ? kMaxUntied : here.rank - tie->second.rank;
  bool wants_tie = untied >= stride_;

  std::vector<Places::Match> chosen;
  std::vector<int> groups;
  for (const Places::Match& match : places_.like(here.keyframe, here.run, node, is_stranger)) {
    const int group = map_.group_of(match.node);
    if (group == here.group) {
      if (match.score >= Places::kWorthChecking && std::exchange(wants_tie, false)) chosen.push_back(match);
    } else if (match.score < Places::kWorthJoining) {
      note_miss(node, match, RejectionReason::kLooksDifferent);
    } else if (groups.size() < kMaxJoinAttempts && std::ranges::count(groups, group) == 0) {
      groups.push_back(group);
      chosen.push_back(match);
    }
  }
  if (wants_tie && untied < kMaxUntied) {
    // A place that is seen from another side looks less alike, but the poses now tell where it is.
    std::vector<int> nearby = map_.neighbourhood(tie->second.old, Map::kNeighbourhood);
    std::erase_if(nearby, [&](int other) {
      return other > node || !is_stranger(other) || map_.group_of(other) != here.group;
    });
    for (const int other :
         nodes_in_view(map_, nearby, around.keyframes.back(), around.rig, map_.world_from(node), 1))
      chosen.push_back({other});
  }
  return chosen;
}

void Matchmaker::note_miss(int node, const Places::Match& match, RejectionReason reason) {
  const Node& old = map_.nodes[match.node];
  const Node& recent = map_.nodes[node];
  const Miss miss{{checks_passed(reason), match.score}, {old.keyframe.id, recent.keyframe.id, reason}};
  Miss& best = misses_.try_emplace(std::minmax(old.run, recent.run), miss).first->second;
  if (miss.progress > best.progress) best = miss;
}

std::vector<Rejection> Matchmaker::near_misses() const {
  std::vector<Miss> misses;
  const auto group_of = [&](KeyframeId id) { return map_.group_of(map_.seats.at(id).node); };
  for (const auto& [runs, miss] : misses_) {
    if (group_of(miss.rejection.old_keyframe) != group_of(miss.rejection.new_keyframe))
      misses.push_back(miss);
  }
  std::ranges::stable_sort(misses, std::greater{}, &Miss::progress);
  std::vector<Rejection> rejections(misses.size());
  std::ranges::transform(misses, rejections.begin(), &Miss::rejection);
  return rejections;
}

}  // namespace anyrig
