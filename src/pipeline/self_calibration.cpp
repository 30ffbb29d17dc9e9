#include "pipeline/self_calibration.hpp"

#include <algorithm>
#include <limits>

#include "calibration/hand_eye.hpp"
#include "geometry/error.hpp"
#include "io/recording.hpp"
#include "pipeline/lens_survey.hpp"

namespace anyrig {
namespace {

constexpr TimeNs kForever = std::numeric_limits<TimeNs>::max();

struct Abandoned : std::exception {};

std::string name_of(int camera) { return "camera " + std::to_string(camera); }

class Calibrator {
 public:
  Calibrator(const RecordingOptions& input, const SelfCalibrationOptions& options)
      : input_(input), options_(options) {
    const Recording recording(input);
    streams_ = recording.streams();
    has_depth_ = recording.has_depth();
  }

  SelfCalibration calibrate() {
    Survey primary = find_lens(0);
    const bool has_more = primary.cut_short;
    found_.cameras = primary.cameras;
    if (streams_.size() > 1) {
      if (has_more) until_ns_ = primary.trajectory.back().time_ns + kMaxClockOffsetNs;
      if (has_depth_) primary = survey(primary.cameras, open("measuring metres", 0, /*with_depth=*/true));
      for (int camera = 1; camera < std::ssize(streams_); ++camera) add_assistant(camera, primary);
      apply_baseline();
      settle_rig();
    }
    until_ns_ = kForever;
    if (options_.whole_recording && has_more) survey_rig();
    return std::move(found_);
  }

 private:
  // One pass over the images: all of them on camera 0's clock, or one camera's as if it were camera 0.
  ImageSource open(const std::string& purpose, std::optional<int> only, bool with_depth = false) const {
    const auto recording = std::make_shared<Recording>(input_);
    if (!only) recording->shift_clocks(found_.cameras.clock_offsets_s);
    return [=, this, frames = 0]() mutable -> std::optional<Image> {
      std::optional<Image> image = recording->next();
      while (image && only && image->camera != *only) image = recording->next();
      if (!image || image->time_ns > until_ns_) return std::nullopt;
      if (only) image->camera = 0;
      if (!with_depth) image->depth_m = nullptr;
      if (image->camera == 0 && !options_.proceed(purpose, frames++)) throw Abandoned();
      return image;
    };
  }

  Survey find_lens(int camera) const {
    // A rig's clocks and mounts need more motion than a lens does.
    return survey_lens(
        streams_[camera], [&] { return open("measuring the lens of " + name_of(camera), camera); },
        /*min_keyframes=*/streams_.size() == 1 ? 60 : 120);
  }

  // Tracks the camera in camera 0's map. Where they see the same things, that gives their mounting directly.
  void add_assistant(int camera, const Survey& primary) {
    Survey assistant =
        survey_in_map_of(primary, find_lens(camera).cameras, open("placing " + name_of(camera), camera));
    const std::optional<TimeNs> offset_ns = find_clock_offset(primary.trajectory, assistant.trajectory);
    if (!offset_ns) {
      found_.warnings.push_back(
          "the motion does not show how the clock of " + name_of(camera) +
          " differs from camera 0's, so they were taken to agree to a few milliseconds");
    }
    for (TimedPose& pose : assistant.trajectory) pose.time_ns += offset_ns.value_or(0);

    const bool shares_view = assistant.group == primary.group;
    const std::optional<SE3> mounting =
        shares_view ? mounting_in_one_map(primary.trajectory, assistant.trajectory)
        : offset_ns ? mounting_from_motion(primary.trajectory, assistant.trajectory)
                    : std::nullopt;
    if (!mounting) {
      throw Error(streams_[camera].source.string() + ": cannot tell how " + name_of(camera) +
                  " is mounted. It must be rigidly joined to camera 0, with clocks within 2 s of each other, "
                  "and either share its view or go through some turns; else give --calib");
    }
    if (!shares_view) {
      found_.warnings.push_back(
          name_of(camera) +
          " saw nothing that camera 0 did, so its position comes from the turns alone; on "
          "flat ground they hide its height, and with it the exact scale");
    }
    found_.cameras.rig.push_back({assistant.cameras.rig[0].lens, *mounting});
    found_.cameras.refinement.push_back(assistant.cameras.refinement[0]);
    found_.cameras.clock_offsets_s.push_back(to_seconds(offset_ns.value_or(0)));
  }

  // With depth, camera 0's map is in metres already.
  void apply_baseline() {
    if (!options_.baseline_m && has_depth_) return;
    if (!options_.baseline_m) found_.take_spacing_as_unit();
    Rig& rig = found_.cameras.rig;
    const double scale = options_.baseline_m.value_or(1) / rig[1].rig_from_cam.translation().norm();
    for (Camera& camera : rig) camera.rig_from_cam.translation() *= scale;
  }

  // Positions that came from the turns alone are too rough for one refinement.
  void settle_rig() {
    constexpr int kMaxPasses = 4;
    constexpr double kSettledShare = 0.05;
    const auto stayed = [&](const Camera& before, const Camera& after) {
      return after.rig_from_cam.translation().isApprox(before.rig_from_cam.translation(), kSettledShare);
    };
    for (int pass = 0; pass < kMaxPasses; ++pass) {
      const Rig before = found_.cameras.rig;
      survey_rig();
      if (std::ranges::equal(std::span(before).subspan(1), std::span(found_.cameras.rig).subspan(1), stayed))
        return;
    }
  }

  void survey_rig() {
    found_.cameras = survey(found_.cameras, open("refining the calibration", std::nullopt,
                                                 /*with_depth=*/streams_.size() > 1))
                         .cameras;
  }

  const RecordingOptions& input_;
  const SelfCalibrationOptions& options_;
  std::vector<StreamInfo> streams_;
  bool has_depth_ = false;
  TimeNs until_ns_ = kForever;  // the other cameras are read only as far as camera 0 was
  SelfCalibration found_;
};

}  // namespace

void SelfCalibration::take_spacing_as_unit() {
  unit_is_spacing = true;
  warnings.emplace_back(
      "lengths are in units of the distance between cameras 0 and 1, not metres: give it with --baseline");
}

std::optional<SelfCalibration> self_calibrate(const RecordingOptions& recording,
                                              const SelfCalibrationOptions& options) {
  if (has_live_input(recording)) {
    throw Error(
        "finding a calibration takes several passes, which live cameras cannot give; record a minute of "
        "motion, "
        "run `anyrig calibrate` on it, and give its rig.yaml as --calib");
  }
  try {
    return Calibrator(recording, options).calibrate();
  } catch (const Abandoned&) {
    return std::nullopt;
  }
}

}  // namespace anyrig
