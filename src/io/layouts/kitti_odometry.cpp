// SEQUENCE/image_0 ... image_3, times.txt and calib.txt. The grey and colour pairs are separate downloads.

#include "geometry/error.hpp"
#include "io/layouts/footage.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

std::vector<std::int64_t> read_times(const fs::path& path) {
  std::vector<Row> rows = read_rows(path);
  take_titles(rows);
  std::vector<std::int64_t> times_ns;
  for (const Row& row : rows) {
    const std::optional<std::int64_t> time_ns = parse_seconds_as_ns(row.fields[0]);
    if (!time_ns || row.fields.size() != 1)
      throw Error(row.place + ": expected one time in seconds, such as 0.1");
    times_ns.push_back(*time_ns);
  }
  return times_ns;
}

}  // namespace

std::optional<Layout> kitti_odometry_layout(const fs::path& folder, Warnings& warnings) {
  Layout layout{.name = "KITTI odometry"};
  const fs::path times = folder / "times.txt";
  for (int camera = 0; camera < 4; ++camera) {
    const fs::path images = folder / ("image_" + std::to_string(camera));
    if (!fs::is_directory(images)) continue;
    layout.cameras.push_back(fs::exists(times) ? footage_by_number(images, read_times(times), times, warnings)
                                               : footage_in_folder(images, warnings));
    layout.cameras.back().camera = camera;
  }
  if (layout.cameras.empty()) return std::nullopt;
  if (fs::exists(folder / "calib.txt")) layout.calibration = {folder / "calib.txt"};
  return layout;
}

}  // namespace anyrig
