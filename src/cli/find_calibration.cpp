#include "cli/find_calibration.hpp"

#include <iostream>

#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "geometry/error.hpp"
#include "io/recording.hpp"
#include "io/text.hpp"

namespace anyrig {

void check_baseline(const Recording& recording, std::optional<double> baseline_m) {
  if (!baseline_m) return;
  if (recording.rig())
    throw Error("--baseline is for uncalibrated cameras, and these have a calibration; drop it");
  if (recording.streams().size() < 2)
    throw Error("--baseline is the distance between two cameras; give one input for each, or drop it");
}

std::optional<SelfCalibration> find_calibration(const RecordingOptions& input,
                                                SelfCalibrationOptions options) {
  std::optional<Progress> progress;
  options.proceed = [&](const std::string& purpose, int frames) {
    if (frames == 0) progress.emplace(purpose + ", frame", 0);  // a pass does not know where it will stop
    progress->update(frames);
    return !interrupted();
  };
  std::optional<SelfCalibration> found = self_calibrate(input, options);
  progress.reset();
  if (!found) std::cerr << "Interrupted before a calibration was found, so there are no results\n";
  return found;
}

void print_cameras(const CameraReport& cameras) {
  for (std::size_t i = 0; i < cameras.rig.size(); ++i) {
    const Lens& lens = cameras.rig[i].lens;
    std::cout << "Camera " << i << ": " << name_of(lens.intrinsics().model) << ", focal length "
              << format_fixed(lens.focal_px(), 1) << " px, "
              << (cameras.measures_focal(i)
                      ? "give or take " + format_fixed(cameras.focal_sigma(i) * lens.focal_px(), 1)
                      : "a guess");
    if (i > 0) std::cout << "; clock offset " << format_fixed(cameras.clock_offsets_s[i], 4) << " s";
    std::cout << '\n';
  }
}

}  // namespace anyrig
