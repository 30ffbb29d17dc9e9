#include "odometry/step_judge.hpp"

#include <algorithm>

namespace anyrig {
namespace {

Vec6 velocity_between(const TimedPose& from, const Frame& to) {
  return (from.world_from_rig.inverse() * to.odom_from_rig).log() / to_seconds(to.time_ns - from.time_ns);
}

}  // namespace

void StepJudge::adopt(const GuidedPose& pose, const Rig& rig) {
  const auto found =
      std::ranges::find(waiting_, pose.time_ns, [](const Sketch& own) { return own.frame.time_ns; });
  if (found == waiting_.end()) return;
  found->adopt(pose, rig);
  if (!found->is_keyframe) return;

  const bool is_unbroken =
      std::none_of(waiting_.begin(), found + 1, [](const Sketch& own) { return own.starts_anew; });
  const bool believed = is_unbroken && believes(*found, rig);
  if (believed)
    last_->frame.velocity =
        velocity_between({last_->frame.time_ns, last_->frame.odom_from_rig}, found->frame);
  if (last_ && !is_tracking_) {
    last_->starts_anew = true;
    previous_ = {last_->frame.time_ns, last_->frame.odom_from_rig};
    judged_.push_back({*last_, !believed});
  }
  for (auto between = waiting_.begin(); between != found; ++between) {
    if (!believed) {
      judged_.push_back({std::move(*between), true});
      continue;
    }
    Frame& frame = between->frame;
    if (!between->is_posed)
      frame.odom_from_rig = last_->frame.odom_from_rig * last_->frame.motion_until(frame.time_ns);
    between->is_keyframe = false;  // even one that the guide passed over
    pass_on(std::move(*between));
  }
  last_ = std::move(*found);
  waiting_.erase(waiting_.begin(), found + 1);
  is_tracking_ = believed;
  if (believed) pass_on(*last_);
}

bool StepJudge::believes(const Sketch& next, const Rig& rig) {
  if (!last_ || !last_->is_posed || !next.is_posed || next.scale_source != last_->scale_source) return false;
  // Where there is nothing to follow, a guide that was right until now is the best there is.
  const Support support = check_against_flow(*last_, next, rig);
  const bool believed =
      support == Support::kAgrees || (support == Support::kTooLittle && is_tracking_ && !next.is_doubtful);
  ++steps_;
  refused_steps_ += believed ? 0 : 1;
  return believed;
}

void StepJudge::pass_on(Sketch sketch) {
  Frame& frame = sketch.frame;
  if (frame.time_ns > previous_.time_ns) frame.velocity = velocity_between(previous_, frame);
  previous_ = {frame.time_ns, frame.odom_from_rig};
  judged_.push_back({std::move(sketch)});
}

void StepJudge::finish() {
  if (last_ && !is_tracking_) judged_.push_back({std::move(*last_), true});
  last_.reset();
  for (Sketch& sketch : std::exchange(waiting_, {})) judged_.push_back({std::move(sketch), true});
}

std::optional<StepJudge::Verdict> StepJudge::take() {
  if (judged_.empty()) return std::nullopt;
  Verdict verdict = std::move(judged_.front());
  judged_.pop_front();
  return verdict;
}

}  // namespace anyrig
