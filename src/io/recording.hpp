#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geometry/rig.hpp"
#include "io/recording_options.hpp"
#include "io/stream_info.hpp"
#include "vision/image.hpp"

namespace anyrig {

// Stands among the masks for a camera that has none.
constexpr const char* kNoMask = "none";

// Live cameras give each frame once, and drop those that are not taken in time.
bool has_live_input(const RecordingOptions& options);

// The inputs as they may be shown or stored, without passwords.
std::vector<std::filesystem::path> shown_inputs(const RecordingOptions& options);

// The images of all cameras, in order of time. Pixels are decoded only when asked for, or ahead of time on
// spare TBB threads for a camera whose recent images were nearly all asked for.
class Recording {
 public:
  // Throws Error for input that cannot be understood.
  explicit Recording(const RecordingOptions& options);
  ~Recording();

  // What kind of input this is, such as "KITTI raw".
  const std::string& layout() const;
  const std::vector<StreamInfo>& streams() const;
  // The topics of a bag that are being read, as RecordingOptions would name them.
  const std::vector<std::string>& topics() const;
  // One camera per stream; empty without a calibration.
  const std::optional<Rig>& rig() const;
  bool has_depth() const;

  // Adds a time to those of each recorded camera's images, before the first is taken.
  void shift_clocks(const std::vector<double>& offsets_s);

  // Empty at the end. Images with equal times come in order of camera.
  std::optional<Image> next();

  // What was skipped so far, and why.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace anyrig
