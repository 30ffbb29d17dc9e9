#include "atlas/map_builder.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "atlas/revisit.hpp"
#include "geometry/error.hpp"
#include "geometry/statistics.hpp"
#include "optimize/loop_withdrawal.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kNeighbours = 3;  // earlier keyframes that each one is tied to
// A keyframe's seat among old landmarks shares their errors, so its variance is this much more than it seems.
constexpr double kSeatDoubt = 10;

// A keyframe adds nothing to a place that it mostly tracks by landmarks that are well observed already.
bool is_redundant(const Revisit& revisit) {
  return revisit.borrowed_share > 0.6 && revisit.typical_sightings >= 10;
}

// A landmark that was borrowed from far back may be a false match, unless a pose vouches for it.
void drop_unverified(Keyframe& keyframe, const Submap& submap, const std::optional<Revisit>& revisit,
                     const Map& map) {
  const auto is_unverified = [&](LandmarkId id) {
    const MapLandmark* const old = submap.find(id)->borrowed ? map.find(id) : nullptr;
    if (old == nullptr || !map.is_far_back(old->host, static_cast<int>(map.nodes.size()) - 1)) return false;
    return !revisit || !std::ranges::binary_search(revisit->agreeing, id);
  };
  for (View& view : keyframe.views) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < view.observations.size(); ++i) {
      if (is_unverified(view.observations[i].landmark)) continue;
      if (!view.descriptors.empty()) view.descriptors[kept] = view.descriptors[i];
      view.observations[kept++] = view.observations[i];
    }
    view.observations.resize(kept);
    if (!view.descriptors.empty()) view.descriptors.resize(kept);
  }
}

double typical_inverse_distance(const Keyframe& keyframe, const Submap& submap) {
  std::vector<double> values;
  for (const LandmarkId id : observed_landmarks({&keyframe, 1})) {
    values.push_back(submap.find(id)->point.inverse_distance_from(keyframe.odom_from_rig.translation()));
  }
  return values.empty() ? 1 : std::max(median(std::move(values)), 1e-6);
}

// What the landmarks that a keyframe shares with an earlier one say about their relative pose and scale.
Mat7 shared_information(const Node& node, const Submap& submap, std::span<const LandmarkId> earlier) {
  double scale_information = 0;
  const Keyframe& keyframe = node.keyframe;
  const auto constraints =
      constraints_of(keyframe, submap.rig, [&](LandmarkId id) -> std::optional<PointEstimate> {
        if (!std::ranges::binary_search(earlier, id)) return std::nullopt;
        const Landmark& landmark = *submap.find(id);
        const double relative_sigma = landmark.inverse_distance_sigma / landmark.point.inverse_distance;
        scale_information += 1 / (relative_sigma * relative_sigma + 1e-4);
        return PointEstimate{landmark.point, landmark.inverse_distance_sigma};
      });
  Mat7 information = Mat7::Zero();
  information.topLeftCorner<6, 6>() =
      pose_information(constraints, keyframe.rig_from_views(), keyframe.odom_from_rig);
  information(6, 6) = scale_information;
  // With nothing shared, the odometry still knows the motion roughly.
  const double rho = node.typical_inverse_distance;
  information.diagonal() += 10 * (Vec7() << Vec3::Constant(rho * rho), Vec3::Ones(), 1).finished();
  return information;
}

Mat7 covariance_of(double translation, double rotation, double scale) {
  return (Vec7() << Vec3::Constant(translation), Vec3::Constant(rotation), scale)
      .finished()
      .cwiseAbs2()
      .asDiagonal();
}

// Small faults of calibration push the same way on every step, and so soon outgrow the noise. A lens that is
// slightly off changes the unit, too, and most in turns.
Mat7 drift_covariance(const Node& node, const SE3& motion, double steps) {
  const double turn_rad = motion.so3().log().norm();
  const double translation = 0.02 * motion.translation().norm();
  const double rotation = 0.001 * steps + 0.01 * turn_rad;
  const double scale = node.keyframe.scale_sigma > 0 ? 0.01 * steps + 0.3 * turn_rad : 0;
  return covariance_of(translation, rotation, scale);
}

// A network's error does not depend on the landmarks, and it needs none.
Mat7 guided_covariance(const Node& node, const SE3& motion, double steps) {
  const double translation = 0.03 * motion.translation().norm() + 0.002 / node.typical_inverse_distance;
  const double rotation = 0.002 * std::sqrt(steps) + 0.03 * motion.so3().log().norm();
  return covariance_of(translation, rotation, 0.02 * std::sqrt(steps));
}

}  // namespace

void MapBuilder::add(const Submap& submap, int run) {
  if (submap.rig.size() != map_.runs[run].rig.size())
    throw Error("a submap has other cameras than its run; the map is damaged");
  map_.runs[run].rig = submap.rig;
  tails_.resize(map_.runs.size());
  if (tails_[run].piece != submap.piece) tails_[run] = {submap.piece};
  std::deque<Predecessor>& predecessors = tails_[run].predecessors;
  for (const Keyframe& keyframe : submap.keyframes) {
    if (map_.seats.contains(keyframe.id)) throw Error("a keyframe comes twice; the map is damaged");
    const std::optional<Revisit> revisit = find_revisit(map_, keyframe, submap);
    if (revisit && is_redundant(*revisit)) {
      map_.seats[keyframe.id] = revisit->seat;
    } else {
      const int node = add_node(keyframe, submap, run);
      add_sequential_edges(node, submap);
      drop_unverified(map_.nodes[node].keyframe, submap, revisit, map_);
      add_landmarks(node, submap);
      if (revisit)
        map_.nodes[node].revisit_edge = add_loop_edge(
            {revisit->seat.node, node, revisit->seat.node_from_frame, revisit->information / kSeatDoubt});
    }
    predecessors.push_front({keyframe.id, keyframe.odom_from_rig, observed_landmarks({&keyframe, 1})});
    if (predecessors.size() > kNeighbours) predecessors.pop_back();
    close_waiting_loops();
  }
  solve_if_due();
}

// Solving at a fixed share of the graph's size keeps the total cost in proportion to it.
void MapBuilder::solve_if_due() {
  if (unsolved_ > std::max<std::size_t>(3, map_.nodes.size() / 20)) solve();
}

void MapBuilder::add(const Loop& loop) {
  waiting_.push_back(loop);
  close_waiting_loops();
}

void MapBuilder::solve() {
  if (std::exchange(unsolved_, 0) == 0) return;
  solve_withdrawing_false_loops(map_.graph);
  map_.regroup();
}

int MapBuilder::add_node(const Keyframe& keyframe, const Submap& submap, int run) {
  Tail& tail = tails_[run];
  const int index = static_cast<int>(map_.nodes.size());
  PoseGraph::Node pose{{keyframe.odom_from_rig}};
  int group = index;
  if (!tail.predecessors.empty()) {
    const Predecessor& previous = tail.predecessors.front();
    const Seat& seat = map_.seats.at(previous.id);
    group = map_.group_of(seat.node);
    pose.world_from_node =
        map_.world_from(seat) * Similarity{previous.odom_from_rig.inverse() * keyframe.odom_from_rig};
  }
  constexpr double kMaxScaleSigma = 0.3;
  if (keyframe.scale_sigma == 0) {
    pose.scale_fixed = true;
    pose.world_from_node.scale = 1;
  } else if (keyframe.scale_sigma < kMaxScaleSigma) {
    // The odometry's filter carries each measurement over many keyframes.
    pose.log_scale_prior = {-std::log(keyframe.units_per_m), 5 * keyframe.scale_sigma};
    ++unsolved_;
  }
  map_.graph.nodes.push_back(pose);
  map_.nodes.push_back(
      {keyframe, run, submap.piece, group, submap.scale_source, typical_inverse_distance(keyframe, submap)});
  if (const std::optional<int> previous = std::exchange(tail.node, index)) {
    map_.nodes[index].rank = map_.nodes[*previous].rank + 1;
    map_.nodes[index].previous = previous;
    map_.nodes[*previous].next = index;
  }
  map_.seats[keyframe.id] = {index};
  return index;
}

void MapBuilder::add_landmarks(int node, const Submap& submap) {
  Node& observer = map_.nodes[node];
  for (const LandmarkId id : observed_landmarks({&observer.keyframe, 1})) {
    const Landmark& landmark = *submap.find(id);
    const auto [entry, is_new] =
        map_.landmark_indices.try_emplace(id, static_cast<int>(map_.landmarks.size()));
    if (is_new) {
      map_.landmarks.push_back({.id = id, .host = node, .rgb = landmark.rgb});
      map_.appearances.push_back(
          (Similarity{observer.keyframe.odom_from_rig.inverse()} * landmark).appearance);
    }
    MapLandmark& stored = map_.landmarks[entry->second];
    ++stored.sightings;
    if (landmark.borrowed && !is_new) {
      observer.borrowed.push_back(id);
    } else {
      const Similarity host_from_odom{map_.nodes[stored.host].keyframe.odom_from_rig.inverse()};
      stored.in_host = host_from_odom * PointEstimate{landmark.point, landmark.inverse_distance_sigma};
    }
  }
}

void MapBuilder::add_sequential_edges(int node, const Submap& submap) {
  const Node& newest = map_.nodes[node];
  int steps = 0;
  for (const Predecessor& previous : tails_[newest.run].predecessors) {
    const Seat& seat = map_.seats.at(previous.id);
    const bool is_node = map_.node_of(previous.id).has_value();
    if (++steps > 1 && !is_node) continue;
    const Similarity motion{previous.odom_from_rig.inverse() * newest.keyframe.odom_from_rig};
    const Mat7 covariance = newest.keyframe.guided
                                ? guided_covariance(newest, motion.rigid, steps)
                                : Mat7(shared_information(newest, submap, previous.landmarks).inverse()) +
                                      drift_covariance(newest, motion.rigid, steps);
    Mat7 information = covariance.inverse();
    if (!is_node) information /= kSeatDoubt;
    const int edge = map_.add_edge({seat.node, node, seat.node_from_frame * motion, information});
    if (newest.keyframe.guided && steps == 1) map_.learned_edges.insert(edge);
  }
}

void MapBuilder::close_waiting_loops() {
  const auto has_arrived = [&](const Loop& loop) {
    return map_.seats.contains(loop.new_keyframe) && map_.seats.contains(loop.old_keyframe);
  };
  const std::size_t closed_before = loops_.size();
  for (const Loop& loop : waiting_) {
    if (!has_arrived(loop)) continue;
    const Seat& old = map_.seats.at(loop.old_keyframe);
    const Seat& recent = map_.seats.at(loop.new_keyframe);
    if (old.node == recent.node) continue;
    const Similarity old_from_new =
        old.node_from_frame * loop.old_from_new * recent.node_from_frame.inverse();
    loops_.emplace_back(loop, add_loop_edge({old.node, recent.node, old_from_new, loop.information}));
    if (loop.is_learned()) map_.learned_edges.insert(loops_.back().second);
  }
  std::erase_if(waiting_, has_arrived);
  if (loops_.size() == closed_before) return;
  // A run's odometry is waiting for the correction. Robots that meet close a loop at every step.
  map_.is_merged ? solve_if_due() : solve();
}

int MapBuilder::add_loop_edge(PoseGraph::Edge edge) {
  edge.is_loop = true;
  edge.kernel = PoseGraph::Kernel::kHuber;
  map_.join_groups(edge);
  ++unsolved_;
  return map_.add_edge(edge);
}

}  // namespace anyrig
