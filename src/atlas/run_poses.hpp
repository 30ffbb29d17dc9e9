#pragma once

#include <map>

#include "atlas/map.hpp"
#include "geometry/trajectory.hpp"

namespace anyrig {

// Where the frames of one run, as they were stored, lie in a solved map.
class RunPoses {
 public:
  RunPoses(const Map& map, int run) : map_(map), run_(map.runs[run]) {}

  // Adds a camera's poses on a submap's frames to the trajectory of their group. After refinement, each frame
  // is solved again against the map.
  void add_poses(const Submap& submap, std::map<int, Trajectory>& trajectories, int camera = 0) const;

  // A keyframe, whether or not it became a node, with the final calibration and with the world in place of
  // the odometry's frame.
  Frame in_world(const Keyframe& keyframe) const;

  // For such a frame: where a view's camera was, and when by that camera's own clock.
  TimedPose camera_pose(const Frame& frame, const View& view) const;

  // Takes a frame from its odometry's frame and unit into the world's.
  void place(Frame& frame, const Similarity& world_from_rig) const;

 private:
  Frame in_world(Frame frame, const Seat& seat, bool is_node) const;

  const Map& map_;
  const Run& run_;
};

}  // namespace anyrig
