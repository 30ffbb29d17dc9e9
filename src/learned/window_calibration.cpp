#include "learned/window_calibration.hpp"

#include "calibration/nearest_rotation.hpp"
#include "geometry/error.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {

Rig placeholder_rig(std::span<const StreamInfo> streams, double spacing) {
  if (streams.size() > 2) {
    throw Error(
        "without a calibration, --odometry window takes one camera or two; give --calib, which `anyrig "
        "calibrate` can find");
  }
  Rig rig;
  for (const StreamInfo& stream : streams) {
    const double focal_px = std::max(stream.width, stream.height);
    rig.push_back({Lens({LensModel::kPinhole, stream.width, stream.height, focal_px, focal_px,
                         (stream.width - 1) / 2.0, (stream.height - 1) / 2.0}),
                   SE3::transX(rig.empty() ? 0 : spacing)});
  }
  return rig;
}

void WindowCalibration::add_image(const cv::Mat& pixels, const cv::Mat& mask) {
  if (bank_.is_full()) return;
  if (const std::optional<ViewPair> pair = pairs_.add(pixels, mask))
    bank_.add(pixels.cols, pixels.rows, *pair);
}

void WindowCalibration::add_zoom(int camera, double zoom) {
  constexpr std::size_t kKept = 1000;
  zooms_[camera].push_back(zoom);
  if (zooms_[camera].size() > kKept) zooms_[camera].pop_front();
}

void WindowCalibration::search() {
  const auto typical_zoom = [&](std::size_t camera) {
    return median(std::vector(zooms_[camera].begin(), zooms_[camera].end()));
  };
  // The network is taken to misjudge the assistant's lens as it does the primary's.
  const std::optional<double> tested_px = bank_.focal_px();
  const double correction = tested_px ? *tested_px / placeholder_[0].lens.focal_px() / typical_zoom(0) : 1;
  for (std::size_t camera = 0; camera < rig_.size(); ++camera) {
    if (zooms_[camera].empty()) continue;
    Intrinsics intrinsics = placeholder_[camera].lens.intrinsics();
    const double zoom = correction * typical_zoom(camera);
    intrinsics.fx *= zoom;
    intrinsics.fy *= zoom;
    rig_[camera].lens = Lens(std::move(intrinsics));
  }
}

void WindowCalibration::add_mounting(int assistant, const SE3& mounting) {
  turns_ += mounting.rotationMatrix();
  shifts_ += mounting.translation();
  rig_[assistant].rig_from_cam = {
      nearest_rotation(turns_),
      placeholder_[assistant].rig_from_cam.translation().norm() * shifts_.normalized()};
}

}  // namespace anyrig
