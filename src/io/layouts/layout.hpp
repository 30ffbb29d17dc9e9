#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "io/recording_options.hpp"
#include "io/warnings.hpp"

namespace anyrig {

struct FrameFile {
  std::int64_t time_ns = 0;
  std::filesystem::path path;
};

// Where one sensor's frames are.
struct Footage {
  std::filesystem::path source;  // a folder of images, or a video
  std::vector<FrameFile> files;  // empty for a video; some may not exist
  int camera = 0;                // its number in the calibration
  bool has_times = true;         // else the files are in natural order, and still need times
  cv::Mat2f stored_pixels;       // if not empty, where each pixel of a frame lies in its file
};

// Where a recording keeps things. No image has been opened yet.
struct Layout {
  std::string name;
  std::vector<Footage> cameras;
  std::vector<std::filesystem::path> calibration;  // the dataset's own
  std::optional<Footage> depth;
  std::optional<double> depth_units_per_m;
};

// Understands the user's inputs, and gives every file a time. Throws Error.
Layout find_layout(const RecordingOptions& options, Warnings& warnings);

// Each is empty if the folder is not of its kind.
std::optional<Layout> kitti_odometry_layout(const std::filesystem::path& folder, Warnings& warnings);
std::optional<Layout> kitti_raw_layout(const std::filesystem::path& folder, Warnings& warnings);
std::optional<Layout> kitti_360_layout(const std::filesystem::path& folder, Warnings& warnings);
std::optional<Layout> nclt_layout(const std::filesystem::path& folder, Warnings& warnings);
std::optional<Layout> euroc_layout(const std::filesystem::path& folder, Warnings& warnings);
std::optional<Layout> tum_rgbd_layout(const std::filesystem::path& folder, Warnings& warnings);

}  // namespace anyrig
