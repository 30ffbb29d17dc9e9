#include "odometry/cameras.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "odometry/new_landmarks.hpp"

namespace anyrig {

Cameras::Cameras(Rig rig, MountTracking tracking, std::vector<ViewAnnotator> annotators)
    : rig_(std::move(rig)), annotators_(std::move(annotators)) {
  if (tracking != MountTracking::kOff && rig_.size() > 1)
    mounts_.emplace(rig_, RigTracker::Effort::kQuick, tracking == MountTracking::kAll);
  for (int camera = 0; mounts_ && camera < std::ssize(rig_); ++camera) {
    if (mounts_->uses(camera)) early_measurements_ = 4;
  }
  for (const Camera& camera : rig_) trackers_.emplace_back(camera.lens);
}

Frame Cameras::begin(Capture capture) {
  capture_ = std::move(capture);
  states_.assign(capture_.size(), State::kNotLoaded);
  Frame frame{capture_.front().time_ns};
  for (const Image& image : capture_)
    frame.views.push_back({image.camera, image.time_ns, mount_in_force(image.camera)});
  return frame;
}

std::vector<int> Cameras::load(bool leaders_only) {
  std::vector<int> views;
  std::vector<int> missing;
  for (int view = 0; view < view_count(); ++view) {
    if (leaders_only && !of_view(view).leading) continue;
    views.push_back(view);
    if (states_[view] == State::kNotLoaded) missing.push_back(view);
  }
  tbb::parallel_for(std::size_t{0}, missing.size(), [&](std::size_t i) {
    const int view = missing[i];
    states_[view] = of_view(view).load(capture_[view]) ? State::kLoaded : State::kUnreadable;
  });
  std::erase_if(views, [&](int view) { return states_[view] == State::kUnreadable; });
  return views;
}

bool Cameras::show_texture() {
  return std::ranges::any_of(load_all(), [&](int view) {
    const CameraTracker& camera = of_view(view);
    return std::ssize(usable_corners(has_advanced(view) ? camera.image() : camera.next_image(),
                                     camera.base_level())) >= 2 * kMinTracks;
  });
}

void Cameras::advance(int view, std::vector<Track> tracks) {
  of_view(view).advance(std::move(tracks));
  states_[view] = State::kAdvanced;
}

void Cameras::look_from(const Frame& frame) {
  for (int view = 0; view < view_count(); ++view) {
    if (has_advanced(view)) of_view(view).eye = frame.eye(frame.views[view], rig_);
  }
}

std::vector<MountEstimate> Cameras::measure_mounts(Frame& frame) {
  if (!mounts_) return {};
  std::vector<RigTracker::View> views;
  for (int view = 0; view < view_count(); ++view) {
    if (has_advanced(view))
      views.push_back({capture_[view].camera, capture_[view].time_ns, &of_view(view).image()});
  }
  mounts_->update(views);
  early_measurements_ = std::max(0, early_measurements_ - 1);
  for (View& view : frame.views) view.rig_from_cam = mount_in_force(view.camera);
  for (std::size_t i = 0; i < rig_.size(); ++i) rig_[i].rig_from_cam = mounts_->rig_to_keep()[i].rig_from_cam;
  return mounts_->estimates();
}

void Cameras::set_lenses(const Rig& rig) {
  for (std::size_t i = 0; i < rig_.size(); ++i) rig_[i].lens = rig.at(i).lens;
}

void Cameras::annotate(View& view) const {
  for (const ViewAnnotator& annotator : annotators_)
    annotator(view, rig_[view.camera].lens, trackers_[view.camera].pixels());
}

const SE3& Cameras::mount_in_force(int camera) const {
  return (mounts_ ? mounts_->rig_to_apply() : rig_)[camera].rig_from_cam;
}

}  // namespace anyrig
