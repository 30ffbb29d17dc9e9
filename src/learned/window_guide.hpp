#pragma once

#include <deque>
#include <map>

#include "learned/picture.hpp"
#include "learned/window_calibration.hpp"
#include "learned/window_chain.hpp"
#include "odometry/guide.hpp"

namespace anyrig {

// For measuring what each of CAL²M's steps is worth.
struct WindowOptions {
  bool corrects_poses = true;
  bool rectifies_scale = true;
};

// Poses the keyframes of camera 0 by a geometry network, in overlapping windows. A second camera that looks
// the same way is CAL²M's assistant eye: its distance gives each window its scale.
class WindowGuide : public Guide {
 public:
  // With `finds_calibration`, the rig is only a start, such as a placeholder_rig().
  WindowGuide(std::shared_ptr<GeometryNetwork> network, Rig rig, bool finds_calibration,
              const WindowOptions& options);

  std::vector<GuidedPose> add(const Capture& capture, bool is_keyframe) override;
  std::vector<GuidedPose> finish() override;
  const Rig& rig() const override { return calibration_ ? calibration_->rig() : given_; }
  bool wants_tracks(int camera) const override { return camera == 0; }
  std::vector<std::string> warnings() const override;

 private:
  // An image that the next window will hold.
  struct Slot {
    GeometryNetwork::Input input;
    GeometryNetwork::Encoding encoding;  // once it has been in a window
  };
  using Station = std::vector<Slot>;  // of one keyframe; the primary's comes first

  void run_window(std::vector<GuidedPose>& poses);
  std::optional<std::vector<GeometryNetwork::Output>> ask_network(std::span<Slot* const> slots,
                                                                  std::size_t count);
  std::vector<PosedPicture> develop(std::span<Slot* const> slots,
                                    std::span<const GeometryNetwork::Output> outputs);
  std::optional<double> measure_metre(std::span<Slot* const> slots, std::span<const PosedPicture> pictures);
  void place(std::span<Slot* const> slots, std::span<const GeometryNetwork::Output> outputs,
             std::span<GuidedPose> poses);

  std::shared_ptr<GeometryNetwork> network_;
  Rig given_;
  WindowOptions options_;
  std::optional<int> assistant_;
  std::optional<WindowCalibration> calibration_;
  std::map<int, InputView> views_;  // by camera
  WindowChain chain_;

  std::size_t overlap_;  // in keyframes, as are the next two
  std::size_t length_;
  std::size_t usual_length_;
  std::deque<Station> stations_;
  std::size_t answered_ = 0;  // of those, by the window before
  bool has_metre_ = false;
  bool saw_depth_images_ = false;
  int windows_ = 0;
  int insane_windows_ = 0;
};

}  // namespace anyrig
