#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "map/submap.hpp"
#include "odometry/estimate.hpp"
#include "vision/image.hpp"

namespace anyrig {

struct OdometryOptions {
  MountTracking mounts = MountTracking::kLasting;
  bool describe_keyframes = true;  // the atlas needs descriptors to recognise places
  Numbering numbering;             // for going on in an earlier map
};

struct TrackedLandmark {
  Vec2f pixel;
  const Landmark* landmark = nullptr;  // valid until the odometry next changes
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

  // What a camera follows, in the latest image that it was tracked in.
  std::vector<TrackedLandmark> tracks(int camera) const;

  // Landmarks from earlier, in a piece's frame, for its next keyframes to look for.
  void offer(int piece, std::vector<Landmark> known);

  // Goes on with this rig's lenses, which are a better estimate of the same ones.
  void set_lenses(const Rig& rig);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace anyrig
