#pragma once

#include <vector>

#include "odometry/guide.hpp"

namespace anyrig {

// What is kept of a frame while it waits for its guide.
struct Sketch {
  Frame frame;  // its observations are a FlowTracker's
  bool is_keyframe = false;
  bool is_blank = false;  // a keyframe that shows nothing, so that a guide can only have guessed
  // On keyframes, for each view and observation: in the camera's frame, with the guide's distance or none.
  std::vector<std::vector<Landmark>> landmarks;
  bool is_posed = false;  // by the guide
  bool starts_anew = false;
  bool is_doubtful = false;
  ScaleSource scale_source = ScaleSource::kUnobservable;

  // Takes the guide's answer. One that is not finite counts as none.
  void adopt(const GuidedPose& pose, const Rig& rig);
};

enum class Support : std::uint8_t { kAgrees, kTooLittle, kContradicts };

// Does the motion between two posed keyframes explain how their tracks moved? Any sane network's passes.
Support check_against_flow(const Sketch& first, const Sketch& second, const Rig& rig);

// Whether an image has next to no contrast, as when the lens is covered. A plain wall has more.
bool is_blank(const cv::Mat& pixels);

}  // namespace anyrig
