#include <iostream>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "cli/terminal.hpp"
#include "cli/threads.hpp"
#include "geometry/error.hpp"
#include "io/kalibr.hpp"
#include "io/recording.hpp"
#include "io/text.hpp"
#include "jobs/find_calibration.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/summary.hpp"
#include "pipeline/track_calibration.hpp"

namespace anyrig {
namespace {

TrackedCalibration track(Recording& recording) {
  Progress progress("calibrating", recording.streams().front().frames);
  return track_calibration(recording, [&](int frames) {
    progress.update(frames);
    return !interrupted();
  });
}

void print_camera(int camera, const CalibrationLog::History& history) {
  std::cout << "Camera " << camera << ": measured in " << history.observed << " of " << history.frames
            << " frames\n";
  if (history.observed == 0) return;
  const auto print_angles = [](const char* label, const Vec3& radians) {
    std::cout << label;
    for (const double angle : radians) std::cout << ' ' << format_fixed(angle / kDegree, 3);
    std::cout << " degrees about x, y and z\n";
  };
  print_angles("  turned by      ", history.latest.rotation);
  print_angles("  give or take   ", history.latest.covariance.diagonal().cwiseSqrt());
  std::cout << "  vertical offset " << format_fixed(history.offset_before_px, 2) << " px as given, "
            << format_fixed(history.offset_after_px, 2) << " px as tracked\n"
            << (history.latest.correction_to_apply.isZero(0)
                    ? "  not significant: rig.yaml keeps the given mounting\n"
                    : "  rig.yaml has the significant part of this turn\n");
}

void check_given(Recording& recording, const CalibrateArguments& arguments) {
  if (recording.rig()->size() < 2) {
    throw Error(shown_inputs(arguments.recording).front().string() +
                " has one camera, so no mounting to track; give one input for each camera of the rig, or "
                "only its images to find its lens");
  }
  prepare_output_folder(arguments.output, arguments.overwrite);
  const TrackedCalibration tracked = track(recording);
  write_calibration(arguments.output, tracked);

  for (const std::string& warning : tracked.warnings) std::cerr << "warning: " << warning << '\n';
  for (int camera = 1; const auto& history : tracked.log.histories()) print_camera(camera++, history);
  std::cout << "Results are in " << arguments.output.string() << '\n';
}

void find_new(const CalibrateArguments& arguments) {
  prepare_output_folder(arguments.output, arguments.overwrite);
  std::optional<SelfCalibration> found;
  double wall_s = 0;
  {
    const StageTimer timer(wall_s);
    Terminal terminal;
    found = find_calibration(arguments.recording, {arguments.baseline_m, /*whole_recording=*/true}, terminal);
  }
  if (!found) return;
  write_kalibr(arguments.output / "rig.yaml", found->cameras.rig);
  write_summary(arguments.output / "summary.json", *found, wall_s);

  for (const std::string& warning : warnings_of(*found)) std::cerr << "warning: " << warning << '\n';
  print_cameras(found->cameras);
  std::cout << "Results are in " << arguments.output.string() << '\n';
}

}  // namespace

void calibrate_command(const CalibrateArguments& arguments) {
  with_threads(arguments.threads, [&] {
    Recording recording(arguments.recording);
    check_baseline(recording, arguments.baseline_m);
    if (recording.rig()) {
      check_given(recording, arguments);
    } else {
      find_new(arguments);
    }
  });
}

}  // namespace anyrig
