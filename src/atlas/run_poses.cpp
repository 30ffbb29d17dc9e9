#include "atlas/run_poses.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "atlas/adoption.hpp"

namespace anyrig {

void RunPoses::place(Frame& frame, const Similarity& world_from_rig) const {
  frame.move_to(world_from_rig);
  // Once refinement has measured the metre, it holds for the whole map.
  if (run_.solved.scale_sigma) frame.units_per_m = 1;
}

Frame RunPoses::in_world(Frame frame, const Seat& seat, bool is_node) const {
  const Similarity world_from_rig = map_.world_from(seat);
  recalibrate(frame, run_.solved);
  place(frame, world_from_rig);
  std::optional<PoseFit> fit;
  if (!is_node && run_.solved.refined) {
    fit = solve_again(frame, run_.solved.rig, [&](LandmarkId id) -> std::optional<PointEstimate> {
      const MapLandmark* const landmark = map_.find(id);
      if (landmark == nullptr || map_.group_of(landmark->host) != map_.group_of(seat.node))
        return std::nullopt;
      return map_.in_world(*landmark);
    });
  }
  frame.odom_from_rig = fit ? fit->world_from_rig : world_from_rig.rigid;
  return frame;
}

Frame RunPoses::in_world(const Keyframe& keyframe) const {
  const Seat& seat = map_.seats.at(keyframe.id);
  return in_world(keyframe, seat, map_.node_of(keyframe.id).has_value());
}

TimedPose RunPoses::camera_pose(const Frame& frame, const View& view) const {
  const std::vector<double>& offsets_s = run_.clock_offsets_s;
  TimeNs time_ns = view.time_ns;
  if (view.camera < std::ssize(offsets_s)) time_ns -= std::llround(offsets_s[view.camera] * 1e9);
  if (view.camera < std::ssize(run_.solved.cameras))
    time_ns -= std::llround(run_.solved.cameras[view.camera].clock_offset_s * 1e9);
  return {time_ns, frame.odom_from_rig * frame.rig_from_view(view)};
}

void RunPoses::add_poses(const Submap& submap, std::map<int, Trajectory>& trajectories, int camera) const {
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
    tasks.push_back({&keyframe, seat, map_.node_of(keyframe.id).has_value()});
    for (; local != submap.frames.end() && local->reference == keyframe.id; ++local) {
      tasks.push_back(
          {&local->frame, {seat.node, seat.node_from_frame * Similarity{local->reference_from_rig}}, false});
    }
  }
  // The frames of a bridged stretch come before their keyframe.
  std::ranges::stable_sort(tasks, {}, [](const Task& task) { return task.frame->time_ns; });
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
