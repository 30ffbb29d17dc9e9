#pragma once

#include <optional>
#include <vector>

#include "calibration/rig_tracker.hpp"
#include "odometry/camera_tracker.hpp"
#include "odometry/capture.hpp"
#include "odometry/odometry.hpp"

namespace anyrig {

// The rig's cameras, their calibration, and the capture in hand. A view is an index into that capture.
class Cameras {
 public:
  Cameras(Rig rig, MountTracking tracking, std::vector<ViewAnnotator> annotators = {});
  Cameras(const Cameras&) = delete;
  Cameras& operator=(const Cameras&) = delete;

  // Nothing is decoded yet. Returns a frame with a view for each image.
  Frame begin(Capture capture);

  // Decode what has not been, and return the views that are readable.
  std::vector<int> load_leaders() { return load(true); }
  std::vector<int> load_all() { return load(false); }

  // Whether some image has enough corners to start from.
  bool show_texture();

  // The view's image becomes its camera's latest.
  void advance(int view, std::vector<Track> tracks);
  bool has_advanced(int view) const { return states_[view] == State::kAdvanced; }

  // Points the cameras that have advanced as the frame says.
  void look_from(const Frame& frame);

  // Measures how the cameras have turned in their mounts, on the views that have advanced, and mounts the
  // frame's views accordingly.
  std::vector<MountEstimate> measure_mounts(Frame& frame);
  // Swapped cameras are named after a few measurements, which should not wait for the rig to move.
  bool await_wiring_check() const { return early_measurements_ > 0; }
  void set_lenses(const Rig& rig);

  // Lets the annotators see the image that the view's camera has loaded.
  void annotate(View& view) const;

  const Rig& rig() const { return rig_; }
  int view_count() const { return static_cast<int>(capture_.size()); }
  const Image& image(int view) const { return capture_[view]; }
  CameraTracker& of_view(int view) { return trackers_[capture_[view].camera]; }
  const CameraTracker& of_view(int view) const { return trackers_[capture_[view].camera]; }
  std::vector<CameraTracker>& all() { return trackers_; }

 private:
  enum class State : std::uint8_t { kNotLoaded, kUnreadable, kLoaded, kAdvanced };

  std::vector<int> load(bool leaders_only);
  const SE3& mount_in_force(int camera) const;

  Rig rig_;
  std::vector<ViewAnnotator> annotators_;
  std::optional<RigTracker> mounts_;
  int early_measurements_ = 0;
  std::vector<CameraTracker> trackers_;
  Capture capture_;
  std::vector<State> states_;
};

}  // namespace anyrig
