#pragma once

#include <map>
#include <memory>

#include "odometry/flow_tracker.hpp"
#include "odometry/guided_piece.hpp"
#include "odometry/odometry.hpp"
#include "odometry/step_judge.hpp"

namespace anyrig {

// An odometry whose poses come from a guide. Corners are followed as the images arrive, and their flow picks
// the keyframes. Once the guide has answered, the tracks check each of its steps, and become landmarks. A
// step that they contradict is lost tracking.
class GuidedOdometry : public Odometry {
 public:
  GuidedOdometry(std::unique_ptr<Guide> guide, OdometryOptions options);

  std::optional<Estimate> add(Image image) override;
  std::optional<Estimate> catch_up() override;
  std::optional<Estimate> finish() override;
  std::vector<Submap> take_submaps() override { return std::exchange(submaps_, {}); }
  Submap recent_keyframes(int count) const override;
  std::vector<std::string> warnings() const override;

 private:
  void receive(Capture capture);
  void show_to_guide(bool is_last);
  bool needs_keyframe() const;
  void make_keyframe(Sketch& sketch);
  void adopt(const std::vector<GuidedPose>& poses);
  std::optional<Estimate> answer();
  void close_piece();

  std::unique_ptr<Guide> guide_;
  OdometryOptions options_;
  Rig rig_;
  CaptureAssembler assembler_;
  std::map<int, FlowTracker> trackers_;  // by camera
  // The guide sees a frame only when the next one has come, since the last must be a keyframe.
  std::optional<Frame> latest_;
  Capture latest_images_;
  int frames_since_keyframe_;
  StepJudge judge_;
  std::optional<GuidedPiece> piece_;
  std::vector<Submap> submaps_;
};

}  // namespace anyrig
