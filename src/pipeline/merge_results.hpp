#pragma once

#include <optional>
#include <vector>

#include "pipeline/results.hpp"

namespace anyrig {

// What a merge came to. Its cloud and scale are those of the largest group.
struct MergeResults : MapResults {
  // What came closest to joining a robot's group to another.
  struct NearMiss {
    std::string other;  // the robot
    TimeNs time_ns = 0;
    TimeNs other_time_ns = 0;
    RejectionReason reason = RejectionReason::kLooksDifferent;
  };
  struct Member {
    ScaleSource scale_source = ScaleSource::kUnobservable;  // of its world
    bool has_places = false;                                // as all runs have without --odometry-only
    bool is_dense = false;
    std::string place_model;
    std::optional<NearMiss> near_miss;
  };
  struct Group {
    std::vector<int> robots;
    std::vector<std::array<Vec3, 2>> loop_ends;
  };

  std::vector<Robot> robots;
  std::vector<Member> members;  // one for each robot
  std::vector<Group> groups;    // the largest first
  double wall_s = 0;
};

// For an atlas that has been given all of a merged store's records.
MergeResults merge_results_of(const Atlas& atlas, const Store& store, const DenseProgress& progress = {});

}  // namespace anyrig
