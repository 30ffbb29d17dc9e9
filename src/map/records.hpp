#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "map/submap.hpp"
#include "optimize/pose_graph.hpp"

namespace anyrig {

// The numbers are stored in maps: never reuse one.
enum class CalibrationTrust : std::uint8_t {
  kFixed = 0,    // it is used as it is
  kGiven = 1,    // what is most often a little off is refined
  kGuessed = 2,  // it came from the images, and all of it is refined
};

// Where a run's images are, as in RecordingOptions. Paths are absolute.
struct Source {
  std::vector<std::string> inputs;  // empty if the images came from no file
  std::optional<std::string> depth;
  std::optional<double> depth_units_per_m;
  std::optional<double> fps;
  std::vector<std::string> topics;  // those that were read, however they were chosen
  std::vector<std::string> masks;
  bool side_by_side = false;
};

// The network behind a run's embeddings. Those of different networks cannot be compared.
struct PlaceModelId {
  std::string id;       // empty if the run has only the built-in descriptor
  float threshold = 0;  // the dot product from which two places are worth checking; under 1
};

// The next submaps come from another recording, with its own clock and perhaps another rig.
struct RunStart {
  Rig rig;
  CalibrationTrust trust = CalibrationTrust::kGiven;
  std::vector<double> clock_offsets_s;  // already added to each camera's times; may be empty
  Source source;
  bool unit_is_spacing = false;  // what the rig calls a metre is the distance between cameras 0 and 1
  std::string name;              // of the robot; may be empty until the run is merged
  PlaceModelId place_model;
};

// Whether files can be named after it.
inline bool is_robot_name(const std::string& name) {
  const auto is_unfit = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  return !name.empty() && name.size() <= 200 && name != "." && name != ".." &&
         std::ranges::none_of(name, is_unfit);
}

// The last runs were made apart, and from here on are solved together.
struct Merge {
  int runs = 0;
};

// A recognised place: how a new keyframe sits against an old one.
struct Loop {
  KeyframeId old_keyframe = 0;
  KeyframeId new_keyframe = 0;
  Similarity old_from_new;
  Mat7 information = Mat7::Identity();                            // as in PoseGraph::Edge
  std::vector<std::pair<LandmarkId, LandmarkId>> same_landmarks;  // (old, new): the evidence

  // A network found it, and the pictures are its evidence.
  bool is_learned() const { return same_landmarks.empty(); }
};

// The numbers are stored in maps: never reuse one.
enum class RejectionReason : std::uint8_t {
  kFewMatches = 0,
  kNoCommonPose = 1,
  kFewLandmarksAgree = 2,
  kScalesDisagree = 3,
  kTooFarForDrift = 4,
  kUnconfirmed = 5,       // too few other keyframes agree that two robots met here
  kLooksDifferent = 6,    // the most alike of two robots' places, but not worth checking
  kMotionDisagrees = 7,   // a network got the known motion or depth of one side wrong
  kPicturesDisagree = 8,  // the two sides do not show the same where a network says that they do
};

// A place that looked familiar, and was not believed.
struct Rejection {
  KeyframeId old_keyframe = 0;
  KeyframeId new_keyframe = 0;
  RejectionReason reason = RejectionReason::kFewMatches;
};

// What the end of a run, or of a merge, made of the map.
struct Solution {
  struct Pose {
    KeyframeId keyframe = 0;
    Similarity world_from_rig;
  };
  // What refinement did to a camera. Sigmas are as in Bundle::Camera, and 0 for what was held.
  struct CameraChange {
    SE3 old_from_new_mount;
    double clock_offset_s = 0;
    Vec6 internal_sigma = Vec6::Zero();
    Vec6 mount_sigma = Vec6::Zero();
  };
  struct Point {
    LandmarkId landmark = 0;
    PointEstimate in_world;
  };
  struct Run {
    Rig rig;
    std::vector<CameraChange> cameras;  // or none
    std::optional<double> scale_sigma;  // relative, if refinement measured the rig's size in the world
    bool refined = false;               // by bundle adjustment, which lists the points that it moved
  };

  std::vector<Run> runs;  // the newest, or those of a merge
  std::vector<Pose> poses;
  std::vector<Point> points;
};

// Cells over a camera's view, in stereographic projection whatever its lens: a direction that is θ from the
// axis lies 2 focal tan(θ / 2) cells from the centre.
struct Grid {
  int width = 0;
  int height = 0;
  float focal = 0;
  Vec2f centre = Vec2f::Zero();
};

// The range, confidence and colour of each cell, in its keyframe's frame and unit, so that it follows every
// correction.
struct DepthImage {
  KeyframeId keyframe = 0;
  SE3 rig_from_cam;
  Grid grid;
  std::string cells;  // compressed; dense/depth_map.hpp unpacks them
};

// The depth of one submap's keyframes.
struct SubmapDepth {
  std::vector<DepthImage> images;
};

// A map is a list of these, in the order in which they were made.
using Record = std::variant<RunStart, Submap, Loop, Rejection, Solution, SubmapDepth, Merge>;

// Whether a run that stops after this record has its Solution, which only depth may follow.
inline bool ends_a_run(const Record& record) {
  return std::holds_alternative<Solution>(record) || std::holds_alternative<SubmapDepth>(record);
}

}  // namespace anyrig
