#pragma once

#include <memory>
#include <vector>

#include "io/calibration.hpp"
#include "io/decoder.hpp"
#include "io/frame_source.hpp"
#include "io/recording_options.hpp"
#include "io/warnings.hpp"

namespace anyrig {

// A user's inputs, opened.
struct Sensors {
  std::string layout;
  std::vector<std::unique_ptr<FrameSource>> cameras;  // of 8-bit grey or BGR frames
  std::unique_ptr<FrameSource> depth_m;               // camera 0's, of floats; may be null
  std::optional<Calibration> calibration;             // the input's own, if wants_own_calibration()
  std::vector<std::string> topics;                    // as in RecordingOptions
};

inline bool wants_own_calibration(const RecordingOptions& options) {
  return options.calibration.empty() && !options.ignore_calibration;
}

// Throws Error if a rig cannot have that many.
void check_camera_count(std::size_t count);

// Dataset folders, image folders and videos. Throws Error.
Sensors open_files(const RecordingOptions& options, Warnings& warnings);

// The files of one bag. The decoder must outlive the result. Throws Error.
Sensors open_bag(const RecordingOptions& options, const std::optional<Calibration>& given, Decoder& decoder,
                 Warnings& warnings);

// Devices and RTSP addresses. Throws Error.
Sensors open_live(const RecordingOptions& options, const std::optional<Calibration>& given);

// Replaces each camera by two, which see the left and right halves of its frames.
void split_side_by_side(Sensors& sensors);

}  // namespace anyrig
