#include "atlas/atlas.hpp"

#include <algorithm>

#include <malloc.h>
#include <tbb/parallel_for.h>

#include "atlas/calibration_freedom.hpp"
#include "atlas/refinement.hpp"

namespace anyrig {

namespace {

// Refinement needs the memory more. It asks for large blocks, which these small ones could not serve.
void release_appearances(Map& map) {
  map.appearances = {};
  for (Node& node : map.nodes) {
    for (View& view : node.keyframe.views) std::vector<Descriptor>().swap(view.descriptors);
  }
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void recalibrate(Frame& frame, const Solution& solution) {
  for (View& view : frame.views) {
    if (view.camera >= std::ssize(solution.cameras)) continue;
    const Solution::CameraChange& change = solution.cameras[view.camera];
    view.rig_from_cam = view.rig_from_cam * change.old_from_new_mount;
    view.time_ns += std::llround(change.clock_offset_s * 1e9);
  }
}

}  // namespace

Atlas::Atlas(const AtlasOptions& options)
    : options_(options), builder_(map_), locator_(map_, *options_.registration) {}

void Atlas::apply(const Record& record) {
  if (const auto* const start = std::get_if<RunStart>(&record)) {
    // A later run fits itself to the map as it is, whose frame its user relies on.
    builder_.solve();
    for (PoseGraph::Node& node : map_.graph.nodes) node.fixed = true;
    map_.runs.push_back(*start);
    first_node_of_run_ = map_.nodes.size();
    rejections_.clear();
    solution_ = {};
    is_dense_ = false;
  } else if (const auto* const submap = std::get_if<Submap>(&record)) {
    builder_.add(*submap);
    locator_.note(*submap);
  } else if (const auto* const loop = std::get_if<Loop>(&record)) {
    builder_.add(*loop);
  } else if (const auto* const rejection = std::get_if<Rejection>(&record)) {
    ++rejections_[rejection->reason];
  } else if (const auto* const depth = std::get_if<SubmapDepth>(&record)) {
    map_.depths.push_back(*depth);
    is_dense_ = true;
  } else {
    apply_solution(std::get<Solution>(record));
  }
}

std::vector<Record> Atlas::locate(const Submap& recent) {
  std::vector<Record> records = locator_.locate(recent);
  for (const Record& record : records) apply(record);
  return records;
}

std::optional<Correction> Atlas::correction(int piece) const {
  const std::optional<Seat> seat = locator_.odometry_seat(piece);
  if (!seat) return std::nullopt;
  return Correction{map_.group_of(seat->node), map_.world_from(*seat)};
}

std::optional<Rig> Atlas::better_lenses() {
  // The map doubles between these, so together they cost as much as refining its first few hundred keyframes
  // twice.
  constexpr std::size_t kLastAt = 240;
  if (next_calibration_at_ > kLastAt || map_.nodes.size() - first_node_of_run_ < next_calibration_at_)
    return std::nullopt;
  next_calibration_at_ *= 2;
  // A guessed calibration comes from more keyframes than these.
  if (map_.runs.back().trust == CalibrationTrust::kGuessed) return std::nullopt;
  const auto has_free_lens = [](const Bundle::Camera& camera) { return camera.internal.is_free(); };
  if (std::ranges::none_of(free_calibration(map_), has_free_lens)) return std::nullopt;
  return refine(map_, {}).rig;
}

Solution Atlas::conclude(bool refine) {
  builder_.solve();
  if (refine && !map_.nodes.empty()) {
    release_appearances(map_);
    std::vector<std::pair<LandmarkId, LandmarkId>> same_landmarks;
    for (const auto& [loop, edge] : builder_.loops()) {
      if (!map_.graph.edges[edge].withdrawn)
        std::ranges::copy(loop.same_landmarks, std::back_inserter(same_landmarks));
    }
    return anyrig::refine(map_, same_landmarks);
  }
  Solution solution{map_.runs.back().rig};
  for (int node = 0; node < std::ssize(map_.nodes); ++node)
    solution.poses.push_back({map_.nodes[node].keyframe.id, map_.world_from(node)});
  return solution;
}

void Atlas::apply_solution(const Solution& solution) {
  builder_.solve();
  map_.runs.back().rig = solution.rig;
  solution_ = {solution.rig, solution.cameras, solution.scale_sigma, solution.refined};
  for (std::size_t node = first_node_of_run_; node < map_.nodes.size(); ++node)
    recalibrate(map_.nodes[node].keyframe, solution);
  for (const auto& [keyframe, world_from_rig] : solution.poses) {
    const auto seat = map_.seats.find(keyframe);
    if (seat != map_.seats.end() && map_.nodes[seat->second.node].keyframe.id == keyframe)
      map_.graph.nodes[seat->second.node].world_from_node = world_from_rig;
  }
  for (const auto& [id, in_world] : solution.points) {
    const auto index = map_.landmark_indices.find(id);
    if (index == map_.landmark_indices.end()) continue;
    MapLandmark& landmark = map_.landmarks[index->second];
    landmark.in_host = map_.world_from(landmark.host).inverse() * in_world;
  }
}

void Atlas::place(Frame& frame, const Similarity& world_from_rig) const {
  frame.transform(world_from_rig * Similarity{frame.odom_from_rig.inverse()});
  // Once refinement has measured the metre, it holds for the whole map.
  if (solution_.scale_sigma) frame.units_per_m = 1;
}

Frame Atlas::in_world(Frame frame, const Seat& seat, bool is_node) const {
  const Similarity world_from_rig = map_.world_from(seat);
  recalibrate(frame, solution_);
  place(frame, world_from_rig);
  std::optional<PoseFit> fit;
  if (!is_node && solution_.refined) {
    fit = solve_again(frame, solution_.rig, [&](LandmarkId id) -> std::optional<PointEstimate> {
      const MapLandmark* const landmark = map_.find(id);
      if (landmark == nullptr || map_.group_of(landmark->host) != map_.group_of(seat.node))
        return std::nullopt;
      return map_.in_world(*landmark);
    });
  }
  frame.odom_from_rig = fit ? fit->world_from_rig : world_from_rig.rigid;
  return frame;
}

Frame Atlas::in_world(const Keyframe& keyframe) const {
  const Seat& seat = map_.seats.at(keyframe.id);
  return in_world(keyframe, seat, map_.nodes[seat.node].keyframe.id == keyframe.id);
}

TimedPose Atlas::camera_pose(const Frame& frame, const View& view) const {
  const std::vector<double>& offsets_s = map_.runs.back().clock_offsets_s;
  TimeNs time_ns = view.time_ns;
  if (view.camera < std::ssize(offsets_s)) time_ns -= std::llround(offsets_s[view.camera] * 1e9);
  if (view.camera < std::ssize(solution_.cameras))
    time_ns -= std::llround(solution_.cameras[view.camera].clock_offset_s * 1e9);
  return {time_ns, frame.odom_from_rig * frame.rig_from_view(view)};
}

void Atlas::add_poses(const Submap& submap, std::map<int, Trajectory>& trajectories, int camera) const {
  struct Task {
    const Frame* frame;
    Seat seat;
    bool solved;
    std::optional<TimedPose> pose;
  };
  std::vector<Task> tasks;
  auto local = submap.frames.begin();
  for (const Keyframe& keyframe : submap.keyframes) {
    const Seat& seat = map_.seats.at(keyframe.id);
    tasks.push_back({&keyframe, seat, map_.nodes[seat.node].keyframe.id == keyframe.id});
    for (; local != submap.frames.end() && local->reference == keyframe.id; ++local) {
      tasks.push_back(
          {&local->frame, {seat.node, seat.node_from_frame * Similarity{local->reference_from_rig}}, false});
    }
  }
  tbb::parallel_for(std::size_t{0}, tasks.size(), [&](std::size_t i) {
    Task& task = tasks[i];
    const Frame frame = in_world(*task.frame, task.seat, task.solved);
    const auto view = std::ranges::find(frame.views, camera, &View::camera);
    if (view != frame.views.end()) task.pose = camera_pose(frame, *view);
  });
  for (const Task& task : tasks) {
    if (task.pose) trajectories[map_.group_of(task.seat.node)].push_back(*task.pose);
  }
}

}  // namespace anyrig
