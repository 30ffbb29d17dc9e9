#include "io/layouts/layout.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/image_file.hpp"
#include "io/layouts/footage.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultFps = 10;

Footage find_camera(const fs::path& input, Warnings& warnings) {
  if (fs::is_directory(input / "data"))
    return footage_in_folder(input / "data", warnings);  // KITTI's, EuRoC's
  if (fs::is_directory(input)) return footage_in_folder(input, warnings);
  if (!fs::exists(input)) throw Error(input.string() + " does not exist; check the path");
  if (is_image_file(input)) throw Error(input.string() + " is a single image; give the folder that holds it");
  return {.source = input};
}

Layout find_cameras(const std::vector<fs::path>& inputs, Warnings& warnings) {
  if (inputs.size() == 1) {
    for (const auto recognise : {kitti_odometry_layout, kitti_raw_layout, kitti_360_layout, nclt_layout,
                                 euroc_layout, tum_rgbd_layout}) {
      if (std::optional<Layout> dataset = recognise(inputs[0], warnings)) return *dataset;
    }
  }
  Layout layout{.name = "one input per camera"};
  for (int camera = 0; camera < std::ssize(inputs); ++camera) {
    layout.cameras.push_back(find_camera(inputs[camera], warnings));
    layout.cameras.back().camera = camera;
  }
  return layout;
}

void add_depth(Layout& layout, const RecordingOptions& options, Warnings& warnings) {
  if (options.depth) layout.depth = footage_in_folder(*options.depth, warnings);
  if (options.depth_units_per_m) layout.depth_units_per_m = options.depth_units_per_m;
  if (layout.depth && !layout.depth_units_per_m) {
    throw Error("the depth images in " + layout.depth->source.string() +
                " have no unit; add --depth-scale UNITS_PER_METRE: 1000 for millimetres, 5000 for TUM RGB-D");
  }
  if (!layout.depth && options.depth_units_per_m)
    throw Error("--depth-scale needs depth images; add --depth DIR");
}

void add_times(const std::vector<Footage*>& sensors, std::optional<double> fps, Warnings& warnings) {
  std::vector<Footage*> untimed = sensors;
  std::erase_if(untimed, [](const Footage* footage) { return footage->has_times; });
  if (untimed.empty() && fps) warnings.add("--fps has no effect, since the frames carry their own times");
  if (untimed.empty()) return;
  if (!fps) {
    warnings.add("the images' names are not times, so " + std::to_string(kDefaultFps) +
                 " frames per second were assumed; give the true rate with --fps");
  }
  time_at_rate(untimed, fps.value_or(kDefaultFps), warnings);
}

void check_same_clock(const Footage& a, const Footage& b) {
  if (a.files.size() < 2 || b.files.size() < 2) return;
  const auto [a_first, a_last] = std::ranges::minmax_element(a.files, {}, &FrameFile::time_ns);
  const auto [b_first, b_last] = std::ranges::minmax_element(b.files, {}, &FrameFile::time_ns);
  if (a_first->time_ns <= b_last->time_ns && b_first->time_ns <= a_last->time_ns) return;
  throw Error("the times in " + a.source.string() + " and " + b.source.string() +
              " do not overlap; name the images of all sensors by one clock, or all by frame number");
}

}  // namespace

Layout find_layout(const RecordingOptions& options, Warnings& warnings) {
  Layout layout = find_cameras(options.inputs, warnings);
  add_depth(layout, options, warnings);

  std::vector<Footage*> sensors;
  sensors.reserve(layout.cameras.size() + 1);
  for (Footage& camera : layout.cameras) sensors.push_back(&camera);
  if (layout.depth) sensors.push_back(&*layout.depth);
  add_times(sensors, options.fps, warnings);
  for (const Footage* sensor : sensors) check_same_clock(*sensors[0], *sensor);
  return layout;
}

}  // namespace anyrig
