#pragma once

#include <deque>
#include <optional>

#include "calibration/test_bank.hpp"
#include "geometry/rig.hpp"
#include "io/stream_info.hpp"

namespace anyrig {

// What a run without a calibration starts from: ordinary pinholes, side by side. Throws Error for more than
// two cameras.
Rig placeholder_rig(std::span<const StreamInfo> streams, double spacing);

// CAL²M's calibration of a primary camera and perhaps an assistant, from a placeholder rig on.
class WindowCalibration {
 public:
  explicit WindowCalibration(Rig placeholder) : placeholder_(placeholder), rig_(std::move(placeholder)) {}

  // Each image of the primary camera, for the test bank.
  void add_image(const cv::Mat& pixels, const cv::Mat& mask);

  // The network's focal length for one view, as a multiple of the placeholder's.
  void add_zoom(int camera, double zoom);

  // The intrinsic search: the bank's focal length where it shows one, and else the network's typical one.
  void search();

  // A measured primary_from_assistant.
  void add_mounting(int assistant, const SE3& mounting);

  // The multiple of the placeholder's focal length that is now believed.
  double zoom(int camera) const {
    return rig_[camera].lens.focal_px() / placeholder_[camera].lens.focal_px();
  }
  const Rig& rig() const { return rig_; }

 private:
  Rig placeholder_;
  Rig rig_;
  ViewPairCollector pairs_;
  TestBank bank_;
  std::array<std::deque<double>, kMaxCameras> zooms_;  // the latest, by camera
  Mat3 turns_ = Mat3::Zero();                          // sums over the mountings
  Vec3 shifts_ = Vec3::Zero();
};

}  // namespace anyrig
