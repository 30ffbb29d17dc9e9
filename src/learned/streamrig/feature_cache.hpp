#pragma once

#include "geometry/trajectory.hpp"
#include "learned/streamrig/learner.hpp"
#include "vision/image.hpp"

namespace anyrig {

struct LabelledRecording {
  using Reader = std::function<std::optional<Image>()>;

  std::string name;
  Rig rig;
  Trajectory poses;  // camera 0's, in metres, at any rate
  int frames = 0;    // of camera 0
  TimeNs period_ns = 0;
  std::function<Reader()> open;  // from its start

  // A longer one breaks the recording in two.
  TimeNs longest_pause_ns() const { return period_ns * 5 / 2; }
};

// Empty where the poses have a hole.
std::optional<SE3> label_at(const LabelledRecording& recording, TimeNs time_ns);

// A short text that changes with the given one.
std::string fingerprint_of(const std::string& text);
std::string fingerprint_of(const LabelledRecording& recording);

// Some dozens of square views, spread evenly over the recordings and their cameras.
std::vector<cv::Mat> typical_views(std::span<const LabelledRecording> recordings);

struct FeatureCache {
  std::filesystem::path folder;
  std::string front_end;  // its fingerprint
  // Stage I's groups start every so many frames; with 0 there are none.
  int track_stride = 0;

  struct Entry {
    std::vector<Group> rigs;  // those that are complete and have a pose
    Tracks tracks;
  };

  // Runs the front end over the recording, unless that was done before. Empty if the listener stopped it.
  std::optional<Entry> fetch(const LabelledRecording& recording, StreamRigLearner& learner,
                             const nn::TrainingListener& listener) const;
};

}  // namespace anyrig
