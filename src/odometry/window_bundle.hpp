#pragma once

#include <deque>
#include <vector>

#include "odometry/window.hpp"

namespace anyrig {

// A window's keyframes and landmarks as a bundle.
class WindowBundle {
 public:
  // Unless retired rays anchor it, the oldest keyframe holds still.
  WindowBundle(std::deque<LiveKeyframe>& keyframes, bool anchored);

  // Makes the length of a metre a variable. The landmarks' priors give way to a hold on the length of the
  // path.
  void free_unit(double sigma, double typical_inverse_distance);

  // Copies the poses and points back.
  void adopt() const;
  void drop_outliers();

  Bundle bundle;

 private:
  std::deque<LiveKeyframe>& keyframes_;
  std::vector<LiveLandmark*> landmarks_;  // of each point
  std::vector<PointPrior> loose_priors_;
};

}  // namespace anyrig
