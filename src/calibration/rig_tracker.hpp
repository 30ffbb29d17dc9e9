#pragma once

#include <span>
#include <vector>

#include "calibration/mount_estimate.hpp"
#include "geometry/rig.hpp"

namespace anyrig {

class Pyramid;

// Follows how the cameras of a calibrated rig turn in their mounts, from the views that they share. Causal.
class RigTracker {
 public:
  enum class Effort : std::uint8_t { kQuick, kThorough };

  struct View {
    int camera = 0;
    TimeNs time_ns = 0;
    const Pyramid* image = nullptr;
  };

  // Throws Error for a rig too large to be in metres.
  // A rig that flexes may be bent in its first images, so following the flex leaves a constant error of yaw,
  // which only landmarks can show. Without `follow_flex`, the corrections are just knocks and clear drift.
  explicit RigTracker(Rig given, Effort effort = Effort::kQuick, bool follow_flex = true);
  RigTracker(RigTracker&&) noexcept;
  RigTracker& operator=(RigTracker&&) noexcept;
  ~RigTracker();

  // Whether the camera shares a view with another. The images of the others are never read.
  bool uses(int camera) const;

  // Takes at most one view per camera, at any intervals. Throws Error once a few updates have shown that two
  // cameras are swapped or their extrinsic is inverted.
  void update(std::span<const View> views);

  // One for each camera. Camera 0 is the reference, and never turns.
  const std::vector<MountEstimate>& estimates() const { return estimates_; }

  // The rig to compute depth with now: the given one turned by each `correction_to_apply`.
  const Rig& rig_to_apply() const { return to_apply_; }

  // The same without the flex of the moment: the calibration to save.
  const Rig& rig_to_keep() const { return to_keep_; }

 private:
  struct Link;

  Rig given_, tracked_, to_apply_, to_keep_;
  std::vector<Link> links_;  // each leads on from camera 0 or an earlier link, where views allow
  std::vector<MountEstimate> estimates_;
};

}  // namespace anyrig
