#include "odometry/guided_odometry.hpp"

#include <algorithm>

namespace anyrig {
namespace {

constexpr int kMaxFramesPerKeyframe = 50;

}  // namespace

GuidedOdometry::GuidedOdometry(std::unique_ptr<Guide> guide, OdometryOptions options)
    : guide_(std::move(guide)),
      options_(std::move(options)),
      rig_(guide_->rig()),
      assembler_(static_cast<int>(rig_.size())),
      frames_since_keyframe_(kMaxFramesPerKeyframe) {
  for (int camera = 0; camera < std::ssize(rig_); ++camera) {
    if (camera == 0 || guide_->wants_tracks(camera)) trackers_.try_emplace(camera, rig_[camera].lens);
  }
}

std::optional<Estimate> GuidedOdometry::add(Image image) {
  std::optional<Capture> capture = assembler_.add(std::move(image));
  if (!capture) return std::nullopt;
  receive(std::move(*capture));
  return answer();
}

std::optional<Estimate> GuidedOdometry::catch_up() {
  if (std::optional<Capture> capture = assembler_.flush()) receive(std::move(*capture));
  if (latest_) {
    show_to_guide(/*is_last=*/true);
    adopt(guide_->finish());
    judge_.finish();
  }
  return answer();
}

std::optional<Estimate> GuidedOdometry::finish() {
  std::optional<Estimate> last;
  while (std::optional<Estimate> next = catch_up()) last = std::move(next);
  close_piece();
  return last;
}

Submap GuidedOdometry::recent_keyframes(int count) const {
  return piece_ ? piece_->window().recent(count) : Submap{};
}

std::vector<std::string> GuidedOdometry::warnings() const {
  std::vector<std::string> warnings = guide_->warnings();
  if (judge_.refused_steps() > 0) {
    warnings.push_back("the images did not bear out " + std::to_string(judge_.refused_steps()) +
                       " of the network's " + std::to_string(judge_.steps()) +
                       " steps between keyframes, which count as lost tracking");
  }
  return warnings;
}

void GuidedOdometry::receive(Capture capture) {
  if (latest_) show_to_guide(/*is_last=*/false);
  latest_ = Frame{capture.front().time_ns};
  for (Image& image : capture) {
    const auto tracker = trackers_.find(image.camera);
    View& view = latest_->views.emplace_back(View{image.camera, image.time_ns});
    if (tracker == trackers_.end()) continue;
    if (tracker->second.follow(image)) view.observations = tracker->second.observations();
    image.pixels = [pixels = tracker->second.pixels()] { return pixels; };
  }
  latest_images_ = std::move(capture);
}

bool GuidedOdometry::needs_keyframe() const {
  int tracks = 0;
  for (const auto& [camera, tracker] : trackers_) {
    if (tracker.has_moved_on()) return true;
    tracks += tracker.track_count();
  }
  return tracks < kMinTracks || frames_since_keyframe_ >= kMaxFramesPerKeyframe;
}

void GuidedOdometry::show_to_guide(bool is_last) {
  Sketch sketch{*std::exchange(latest_, std::nullopt)};
  const bool has_primary = sketch.frame.views.front().camera == 0 && !trackers_.at(0).pixels().empty();
  ++frames_since_keyframe_;
  if (has_primary && (is_last || needs_keyframe())) make_keyframe(sketch);
  const bool is_keyframe = sketch.is_keyframe;
  judge_.add(std::move(sketch));
  adopt(guide_->add(std::exchange(latest_images_, {}), is_keyframe));
}

void GuidedOdometry::make_keyframe(Sketch& sketch) {
  frames_since_keyframe_ = 0;
  sketch.is_keyframe = sketch.is_blank = true;
  for (View& view : sketch.frame.views) {
    std::vector<Landmark>& landmarks = sketch.landmarks.emplace_back();
    const auto found = trackers_.find(view.camera);
    if (found == trackers_.end() || found->second.pixels().empty()) continue;
    FlowTracker& tracker = found->second;
    tracker.renew();
    view.observations = tracker.observations();
    landmarks = tracker.landmarks();
    if (tracker.track_count() >= kMinTracks || !is_blank(tracker.pixels())) sketch.is_blank = false;
    if (!options_.describe_keyframes) continue;
    tracker.describe(view);
    for (const ViewAnnotator& annotate : options_.annotators)
      annotate(view, rig_[view.camera].lens, tracker.pixels());
  }
}

void GuidedOdometry::adopt(const std::vector<GuidedPose>& poses) {
  if (poses.empty()) return;
  std::ranges::copy(guide_->rig(), rig_.begin());  // in place: the trackers point at the lenses
  for (const GuidedPose& pose : poses) judge_.adopt(pose, rig_);
}

std::optional<Estimate> GuidedOdometry::answer() {
  std::optional<StepJudge::Verdict> verdict = judge_.take();
  if (!verdict) return std::nullopt;
  Sketch& sketch = verdict->sketch;
  if (verdict->is_lost || sketch.starts_anew) close_piece();
  if (verdict->is_lost)
    return Estimate{sketch.frame.time_ns, TrackingStatus::kLost, options_.numbering.piece};
  if (!piece_) piece_.emplace(rig_, options_.numbering, sketch.scale_source, submaps_);
  return piece_->add(std::move(sketch));
}

void GuidedOdometry::close_piece() {
  if (piece_) piece_->close();
  piece_.reset();
}

}  // namespace anyrig
