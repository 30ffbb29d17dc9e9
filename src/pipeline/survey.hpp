#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "geometry/trajectory.hpp"
#include "pipeline/camera_report.hpp"
#include "vision/image.hpp"

namespace anyrig {

// Gives the next image, or none at the end.
using ImageSource = std::function<std::optional<Image>()>;

// A trial run, kept in memory, for the sake of the calibration that it ends with.
struct Survey {
  CameraReport cameras;
  std::vector<Record> records;
  Trajectory trajectory;   // the longest piece
  int group = 0;           // whose world that is in
  bool cut_short = false;  // by the limit on keyframes
};

// Maps the images and refines the map. It goes on in the map of `earlier`, if it recognises that.
Survey survey(const CameraReport& cameras, const ImageSource& next_image,
              std::optional<int> max_keyframes = std::nullopt, std::span<const Record> earlier = {});

}  // namespace anyrig
