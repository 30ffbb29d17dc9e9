#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "map/submap.hpp"
#include "vision/image.hpp"

namespace anyrig {

enum class TrackingStatus {
  kLost,          // there is no pose
  kRotationOnly,  // no distance is known yet, so the position is only a guess
  kTracking,
};

struct Estimate {
  TimeNs time_ns = 0;  // of camera 0's image, if the frame has one
  TrackingStatus status = TrackingStatus::kLost;
  int piece = 0;      // poses of different pieces are unrelated
  SE3 odom_from_rig;  // smooth, and drifting; in metres if stereo or depth measures them
  Mat6 covariance = Mat6::Zero();  // of a twist in the rig's frame, relative to the landmarks in view
  bool is_keyframe = false;
};

struct OdometryOptions {
  bool describe_keyframes = true;  // the atlas needs descriptors to recognise places
  // Where numbering starts, for going on in an earlier map.
  int first_piece = 0;
  KeyframeId first_keyframe_id = 0;
  LandmarkId first_landmark_id = 0;
};

// Sparse visual odometry for any rig: optical flow on every frame, bundle adjustment on keyframes.
class Odometry {
 public:
  // Throws Error unless the rig has 1 to kMaxCameras cameras.
  explicit Odometry(Rig rig, const OdometryOptions& options = {});
  ~Odometry();

  // Takes the images of all cameras in order of time, and answers once for each frame, when it is complete.
  std::optional<Estimate> add(Image image);

  // Ends the recording: answers for an incomplete last frame, and hands on all keyframes.
  std::optional<Estimate> finish();

  // The submaps that were completed since the last call.
  std::vector<Submap> take_submaps();

  // The newest keyframes, which are still being adjusted.
  Submap recent_keyframes(int count) const;

  // Landmarks from earlier, in a piece's frame, for its next keyframes to look for.
  void offer(int piece, std::vector<Landmark> known);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace anyrig
