#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "atlas/locator.hpp"
#include "atlas/map_builder.hpp"
#include "atlas/run_poses.hpp"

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

  // The final poses of the newest run, or of a merge, to be stored and applied. Places can no longer be
  // recognised afterwards.
  Solution conclude(bool refine);

  RunPoses poses_of_newest_run() const { return {map_, map_.newest_run()}; }

  const Map& map() const { return map_; }
  // What refinement made of the newest run's cameras.
  const Solution::Run& solution() const { return map_.runs.back().solved; }
  int loop_count() const { return static_cast<int>(map_.loops(/*withdrawn=*/false).size()); }
  int withdrawn_loop_count() const { return static_cast<int>(map_.loops(/*withdrawn=*/true).size()); }
  // Since the newest run or merge began.
  const std::vector<Rejection>& rejections() const { return rejections_; }

 private:
  void open_runs(int first, bool is_merge);

  AtlasOptions options_;
  Map map_;
  MapBuilder builder_;
  Locator locator_;
  std::vector<Rejection> rejections_;
  std::size_t first_node_of_run_ = 0;
  std::size_t next_calibration_at_ = 30;  // nodes
};

}  // namespace anyrig
