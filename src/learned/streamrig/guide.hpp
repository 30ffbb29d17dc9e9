#pragma once

#include "geometry/trajectory.hpp"
#include "learned/streamrig/network.hpp"
#include "learned/streamrig/square_view.hpp"
#include "odometry/guide.hpp"

namespace anyrig {

// Shows StreamRig a complete rig once in each of the card's periods, and interpolates the frames in between.
class StreamRigGuide : public Guide {
 public:
  // Throws Error if the rig does not fit the card. `model` is its name in messages.
  StreamRigGuide(std::shared_ptr<const StreamRigNetwork> network, StreamRigCard card,
                 const std::string& model, Rig rig);

  std::vector<GuidedPose> add(const Capture& capture, bool is_keyframe) override;
  std::vector<GuidedPose> finish() override;
  const Rig& rig() const override { return rig_; }
  std::vector<std::string> warnings() const override;

 private:
  // Poses the spare rig, and the frames before it.
  void show_spare(std::vector<GuidedPose>& poses);
  void give_up(std::vector<GuidedPose>& poses);

  std::shared_ptr<const StreamRigNetwork> network_;
  StreamRigCard card_;
  Rig rig_;
  SquareRig square_;
  StreamRigNetwork::Stream stream_;
  std::optional<TimedPose> last_;  // the stream's newest
  Capture spare_;                  // the newest complete rig since then
  std::vector<TimeNs> waiting_;    // all frames since then
  int unposed_frames_ = 0;
};

}  // namespace anyrig
