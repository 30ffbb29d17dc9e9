// DATE/DATE_drive_N_sync/image_00 ... image_03, each with data/ and timestamps.txt, and
// DATE/calib_cam_to_cam.txt.

#include <ctime>

#include "geometry/error.hpp"
#include "io/layouts/footage.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// The files name no time zone; UTC makes the result the same everywhere.
std::int64_t read_time(const Row& row) {
  const std::string text = row.fields.front() + " " + row.fields.back();
  std::tm minute{};
  const char* seconds = strptime(text.c_str(), "%Y-%m-%d %H:%M:", &minute);
  const std::optional<std::int64_t> rest_ns =
      seconds != nullptr ? parse_seconds_as_ns(seconds) : std::nullopt;
  if (!rest_ns) throw Error(row.place + ": expected a time such as 2011-09-26 13:04:32.351950336");
  return timegm(&minute) * 1'000'000'000 + *rest_ns;
}

// The calibration is a download of its own, which some tools unpack into DATE_calib.
std::vector<fs::path> find_raw_calibration(const fs::path& drive) {
  const fs::path day = fs::canonical(drive).parent_path();
  const fs::path unpacked = day.parent_path() / (day.filename().string() + "_calib");
  for (const fs::path& folder : {drive, day, unpacked, unpacked / day.filename()}) {
    if (fs::exists(folder / "calib_cam_to_cam.txt")) return {folder / "calib_cam_to_cam.txt"};
  }
  return {};
}

}  // namespace

std::vector<std::int64_t> read_kitti_timestamps(const fs::path& path) {
  std::vector<Row> rows = read_rows(path);
  take_titles(rows);
  std::vector<std::int64_t> times_ns;
  times_ns.reserve(rows.size());
  for (const Row& row : rows) times_ns.push_back(read_time(row));
  return times_ns;
}

std::optional<Layout> kitti_raw_layout(const fs::path& folder, Warnings& warnings) {
  Layout layout{.name = "KITTI raw"};
  // One trigger fires all four cameras. Their timestamps differ by when each image reached the computer, so
  // the first camera's serve for all.
  fs::path times;
  for (int camera = 0; camera < 4; ++camera) {
    const fs::path sensor = folder / ("image_0" + std::to_string(camera));
    if (!fs::is_directory(sensor / "data")) continue;
    if (times.empty()) times = sensor / "timestamps.txt";
    layout.cameras.push_back(
        footage_by_number(sensor / "data", read_kitti_timestamps(times), times, warnings));
    layout.cameras.back().camera = camera;
  }
  if (layout.cameras.empty()) return std::nullopt;
  layout.calibration = find_raw_calibration(folder);
  return layout;
}

}  // namespace anyrig
