#pragma once

#include <utility>
#include <variant>
#include <vector>

#include "map/submap.hpp"
#include "optimize/pose_graph.hpp"

namespace anyrig {

// The next submaps come from another recording, with its own clock and perhaps another rig.
struct RunStart {
  Rig rig;
};

// A recognised place: how a new keyframe sits against an old one.
struct Loop {
  KeyframeId old_keyframe = 0;
  KeyframeId new_keyframe = 0;
  Similarity old_from_new;
  Mat7 information = Mat7::Identity();                             // as in PoseGraph::Edge
  std::vector<std::pair<LandmarkId, LandmarkId>> same_landmarks;  // (old, new): the evidence
};

// The numbers are stored in maps: never reuse one.
enum class RejectionReason : std::uint8_t {
  kFewMatches = 0,
  kNoCommonPose = 1,
  kFewLandmarksAgree = 2,
  kScalesDisagree = 3,
  kTooFarForDrift = 4,
};

// A place that looked familiar, and was not believed.
struct Rejection {
  KeyframeId old_keyframe = 0;
  KeyframeId new_keyframe = 0;
  RejectionReason reason = RejectionReason::kFewMatches;
};

// What the end of a run made of the map.
struct Solution {
  struct Pose {
    KeyframeId keyframe = 0;
    Similarity world_from_rig;
  };
  struct Point {
    LandmarkId landmark = 0;
    PointEstimate in_world;
  };

  Rig rig;
  bool refined = false;  // by bundle adjustment, which lists the points that it moved
  std::vector<Pose> poses;
  std::vector<Point> points;
};

// A map is a list of these, in the order in which they were made.
using Record = std::variant<RunStart, Submap, Loop, Rejection, Solution>;

}  // namespace anyrig
