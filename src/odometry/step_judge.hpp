#pragma once

#include <deque>
#include <optional>

#include "geometry/trajectory.hpp"
#include "odometry/sketch.hpp"

namespace anyrig {

// Holds frames until a guide has posed the keyframes around them, and decides whether to believe that step.
class StepJudge {
 public:
  // Unless it is lost, the frame has a pose and a velocity, and `starts_anew` if it begins a piece.
  struct Verdict {
    Sketch sketch;
    bool is_lost = false;
  };

  void add(Sketch sketch) { waiting_.push_back(std::move(sketch)); }
  void adopt(const GuidedPose& pose, const Rig& rig);

  // No more poses will come.
  void finish();

  // The next frame in order, once it has been judged.
  std::optional<Verdict> take();

  int steps() const { return steps_; }
  int refused_steps() const { return refused_steps_; }

 private:
  bool believes(const Sketch& next, const Rig& rig);
  void pass_on(Sketch sketch);

  std::optional<Sketch> last_;  // the last keyframe that the guide answered for
  bool is_tracking_ = false;    // up to that one, which has then been passed on
  std::deque<Sketch> waiting_;  // after it
  std::deque<Verdict> judged_;
  TimedPose previous_;  // of the last frame that was passed on
  int steps_ = 0;
  int refused_steps_ = 0;
};

}  // namespace anyrig
