#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "geometry/rig.hpp"
#include "io/stream_info.hpp"

namespace anyrig {

// What a calibration says about one camera, which may be less than a Rig needs.
struct CalibratedCamera {
  struct Rectification {
    Intrinsics lens;
    SO3 rectified_from_cam;
  };

  std::string place;                 // for messages
  Intrinsics lens;                   // of width and height 0 if it states no size
  std::optional<SE3> body_from_cam;  // the body is any frame that the cameras share
  std::optional<Rectification> rectification;
  std::string topic;  // of the bag that was calibrated
};

struct Calibration {
  std::string format;
  std::vector<CalibratedCamera> cameras;
  std::string why_unplaced;  // the cause and the way out, if a camera has no pose
  std::string why_unitless;  // the cause, if lengths need not be metres
  std::vector<std::string> warnings;
};

// Whether load_calibration(), rather than a Recording, should be given this path.
bool is_calibration(const std::filesystem::path& path);

// Reads files of any format in docs/calibration-files.md, a dataset's calibration folder, or the name of a
// TUM RGB-D sensor, such as freiburg1. `unit` is as in RecordingOptions. Cameras whose distances are in no
// known unit lose their poses. Throws Error.
Calibration load_calibration(std::span<const std::filesystem::path> paths,
                             const std::optional<std::string>& unit = {});

// Checks the lenses and puts the poses in metres, as load_calibration() does with what it reads.
void settle(Calibration& calibration, const std::optional<std::string>& unit);

// The cameras that took these streams, in the frame of the first. Throws Error if they do not fit.
Rig rig_for(const Calibration& calibration, std::span<const StreamInfo> streams);

// All cameras of a calibration that states their image sizes. Throws Error.
Rig read_calibration(std::span<const std::filesystem::path> paths);

}  // namespace anyrig
