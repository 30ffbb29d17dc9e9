#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "atlas/locator.hpp"
#include "atlas/map_builder.hpp"
#include "geometry/trajectory.hpp"

namespace anyrig {

struct AtlasOptions {
  std::shared_ptr<const Registration> registration = std::make_shared<MatchingRegistration>();
};

// Where the odometry's frame lies in the map. Groups that have not been joined have unrelated worlds.
struct Correction {
  int group = 0;
  Similarity world_from_odom;
};

// Recognises, registers and optimises. Its whole state follows from the records that it is given, so a live
// run, a stored map and a killed run's remains are all the same to it.
class Atlas {
 public:
  explicit Atlas(const AtlasOptions& options = {});

  void apply(const Record& record);

  // Finds the odometry's newest keyframe in the map, and returns the records that this made, already applied.
  std::vector<Record> locate(const Submap& recent);

  std::optional<Correction> correction(int piece) const;
  std::vector<Landmark> landmarks_near(const Submap& recent) const { return locator_.landmarks_near(recent); }

  // Now and then early in a run: the rig with the lenses that the map so far suggests. The map is not
  // changed.
  std::optional<Rig> better_lenses();

  // The final poses of the newest run, to be stored and applied. Places can no longer be recognised
  // afterwards.
  Solution conclude(bool refine);

  // Adds a camera's poses on a submap's frames to the trajectory of their group. After refinement, each frame
  // is solved again against the map.
  void add_poses(const Submap& submap, std::map<int, Trajectory>& trajectories, int camera = 0) const;

  // One of the newest run's keyframes, whether or not it became a node, with the final calibration and with
  // the world in place of the odometry's frame.
  Frame in_world(const Keyframe& keyframe) const;

  // For such a frame: where a view's camera was, and when by that camera's own clock.
  TimedPose camera_pose(const Frame& frame, const View& view) const;

  // Takes a frame from its odometry's frame and unit into the world's.
  void place(Frame& frame, const Similarity& world_from_rig) const;

  const Map& map() const { return map_; }
  // What the newest run's solution found, without its poses and points.
  const Solution& solution() const { return solution_; }
  bool is_dense() const { return is_dense_; }  // the newest run has depth
  int loop_count() const { return static_cast<int>(map_.loops(/*withdrawn=*/false).size()); }
  int withdrawn_loop_count() const { return static_cast<int>(map_.loops(/*withdrawn=*/true).size()); }
  const std::map<RejectionReason, int>& rejections() const { return rejections_; }

 private:
  void apply_solution(const Solution& solution);
  Frame in_world(Frame frame, const Seat& seat, bool is_node) const;

  AtlasOptions options_;
  Map map_;
  MapBuilder builder_;
  Locator locator_;
  std::map<RejectionReason, int> rejections_;
  std::size_t first_node_of_run_ = 0;
  std::size_t next_calibration_at_ = 30;  // nodes
  Solution solution_;
  bool is_dense_ = false;
};

}  // namespace anyrig
