#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "map/records.hpp"
#include "odometry/estimate.hpp"
#include "vision/image.hpp"

namespace anyrig {

// Adds to a keyframe's view what a network will need of its image, which is 8-bit grey or BGR.
using ViewAnnotator = std::function<void(View& view, const Lens& lens, const cv::Mat& pixels)>;

struct OdometryOptions {
  MountTracking mounts = MountTracking::kLasting;
  bool rig_is_guessed = false;            // so an odometry that can find a better one should
  bool describe_keyframes = true;         // the atlas needs descriptors to recognise places
  Numbering numbering;                    // for going on in an earlier map
  std::vector<ViewAnnotator> annotators;  // for each view that is described
};

struct TrackedLandmark {
  Vec2f pixel;
  const Landmark* landmark = nullptr;  // valid until the odometry next changes
};

// Where did the rig go? It answers once for each frame, in order. One that poses several frames at a time
// answers late: an image may bring the answer for an earlier frame.
class Odometry {
 public:
  virtual ~Odometry() = default;

  // Takes the images of all cameras in order of time.
  virtual std::optional<Estimate> add(Image image) = 0;

  // After the last image: the next of the late answers, until there is none.
  virtual std::optional<Estimate> catch_up() { return std::nullopt; }

  // Ends the recording: answers for an incomplete last frame, and hands on all keyframes.
  virtual std::optional<Estimate> finish() = 0;

  // The submaps that were completed since the last call.
  virtual std::vector<Submap> take_submaps() = 0;

  // The links from one piece to the next that were found since the last call.
  virtual std::vector<Loop> take_bridges() { return {}; }

  // The newest keyframes that it has answered for, which are still being adjusted.
  virtual Submap recent_keyframes(int count) const = 0;

  // What a camera follows, in the latest image that it was tracked in.
  virtual std::vector<TrackedLandmark> tracks(int /*camera*/) const { return {}; }

  // Landmarks from earlier, in a piece's frame, for its next keyframes to look for.
  virtual void offer(int /*piece*/, std::vector<Landmark>&& /*known*/) {}

  // Goes on with this rig's lenses, which are a better estimate of the same ones.
  virtual void set_lenses(const Rig& /*rig*/) {}

  // What a user should know about the run so far.
  virtual std::vector<std::string> warnings() const { return {}; }
};

// Throws Error for a rig that the odometry cannot serve.
using OdometryFactory = std::function<std::unique_ptr<Odometry>(const Rig&, const OdometryOptions&)>;

}  // namespace anyrig
