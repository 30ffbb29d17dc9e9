#include "learned/streamrig/guide.hpp"

#include <algorithm>
#include <array>

#include "calibration/scale_rectification.hpp"

namespace anyrig {
namespace {

// Beyond this, the network would be asked for a longer step than it has ever seen.
TimeNs longest_step_ns(const StreamRigCard& card) {
  return std::max<TimeNs>(3 * card.period_ns, 600'000'000);
}

}  // namespace

StreamRigGuide::StreamRigGuide(std::shared_ptr<const StreamRigNetwork> network, StreamRigCard card,
                               const std::string& model, Rig rig)
    : network_(std::move(network)), card_(std::move(card)), rig_(std::move(rig)), square_(rig_) {
  card_.check(square_.pinholes, model, "the recording");
}

std::vector<GuidedPose> StreamRigGuide::add(const Capture& capture, bool /*is_keyframe*/) {
  const TimeNs time_ns = capture.front().time_ns;
  std::vector<GuidedPose> poses;
  const auto is_out_of_reach = [&] { return last_ && time_ns - last_->time_ns > longest_step_ns(card_); };
  if (is_out_of_reach()) show_spare(poses);
  if (is_out_of_reach()) give_up(poses);

  // A rig is due if the next would miss the period by more.
  bool is_due = true;
  if (last_) {
    const TimeNs interval_ns = time_ns - (waiting_.empty() ? last_->time_ns : waiting_.back());
    is_due = time_ns - last_->time_ns + interval_ns / 2 >= card_.period_ns;
  }
  waiting_.push_back(time_ns);
  if (capture.size() == rig_.size()) spare_ = capture;
  if (is_due) show_spare(poses);
  if (!last_) give_up(poses);
  return poses;
}

std::vector<GuidedPose> StreamRigGuide::finish() {
  std::vector<GuidedPose> poses;
  show_spare(poses);
  give_up(poses);
  return poses;
}

std::vector<std::string> StreamRigGuide::warnings() const {
  if (unposed_frames_ == 0) return {};
  return {std::to_string(unposed_frames_) +
          " frames have no pose: StreamRig needs an image from every camera shortly before and after each"};
}

void StreamRigGuide::show_spare(std::vector<GuidedPose>& poses) {
  const Capture capture = std::exchange(spare_, {});
  const std::vector<cv::Mat> views = square_.render(capture);
  if (views.empty()) return;
  if (!last_) stream_ = network_->start(square_.pinholes, card_);
  const TimedPose newest{capture.front().time_ns, stream_(views)};

  const std::array ends{last_.value_or(newest), newest};
  const auto later = std::ranges::upper_bound(waiting_, newest.time_ns);
  for (const TimeNs time_ns : std::span(waiting_.begin(), later))
    poses.push_back({time_ns, interpolate(ends, time_ns), !last_, ScaleSource::kNetwork});
  waiting_.erase(waiting_.begin(), later);
  last_ = newest;
}

void StreamRigGuide::give_up(std::vector<GuidedPose>& poses) {
  for (const TimeNs time_ns : waiting_) poses.push_back({time_ns});
  unposed_frames_ += static_cast<int>(waiting_.size());
  waiting_.clear();
  last_.reset();
}

}  // namespace anyrig
