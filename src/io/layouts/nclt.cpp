// DATE/lb3/Cam1 ... Cam5, with images named in microseconds. Cam0 sees the sky. The calibration, the
// undistortion tables and groundtruth_DATE.csv are separate downloads.

#include <algorithm>
#include <charconv>

#include <tbb/parallel_for.h>

#include "geometry/error.hpp"
#include "io/file.hpp"
#include "io/layouts/file_names.hpp"
#include "io/layouts/footage.hpp"
#include "io/layouts/truth.hpp"
#include "io/rigs/datasets.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr TimeNs kNsPerMicrosecond = 1000;
constexpr std::size_t kTruthFields = 7;

fs::path lb3_folder(const fs::path& session, int number) {
  return session / "lb3" / ("Cam" + std::to_string(number));
}

fs::path find_download(const fs::path& folder, const std::vector<std::string>& own_folders,
                       const std::string& name) {
  std::vector<std::string> places;
  for (const std::string& own : own_folders) {
    for (const char* parent : {"", "calib/", "calibration/", "ladybug3_calib/"})
      places.push_back(parent + own);
  }
  if (const std::optional<fs::path> file = find_near(folder, places, name)) return *file;
  throw Error(folder.string() + " holds data of NCLT, which needs the dataset's " + name +
              "; unpack it into " + own_folders[0] + "/ beside the sessions' folders");
}

fs::path find_parameters(const fs::path& folder) {
  return find_download(folder, {"cam_params", ""}, "K_cam1.csv").parent_path();
}

// After a title, each line has a row and column of the undistorted image, and those of the stored one. The
// tables have two million lines, so they are not split into Rows.
cv::Mat2f read_table(const fs::path& path, const NcltCamera& camera) {
  constexpr int kSide = NcltCamera::kSide;
  constexpr std::array kLastPixel{1231.0F, 1615.0F};
  const std::string text = read_file(path);
  const char* const end = text.data() + text.size();
  const auto skip_space = [&](const char* at) {
    return std::find_if(at, end, [](char c) { return c > ' '; });
  };

  cv::Mat2f table(kSide, kSide, cv::Vec2f(-1, -1));
  std::array<float, 4> line{};
  for (const char* at = skip_space(std::find(text.data(), end, '\n')); at != end;) {
    for (float& value : line) {
      const auto [after, error] = std::from_chars(at, end, value);
      if (error != std::errc() || !(std::abs(value) < 1e6F))
        throw Error(path.string() + " must hold four numbers on each line; download it again");
      at = skip_space(after);
    }
    const cv::Point upright(kSide - 1 - (static_cast<int>(line[0]) - camera.top),
                            static_cast<int>(line[1]) - camera.left);
    if (upright.inside({0, 0, kSide, kSide})) table(upright) = {line[3], line[2]};
  }
  if (std::array{line[0], line[1]} != kLastPixel)
    throw Error(path.string() + " is cut short; download it again");
  return table;
}

Trajectory read_body_poses(const fs::path& path) {
  Trajectory poses;
  RowReader rows(path);
  for (std::optional<Row> row = rows.next_data(); row; row = rows.next()) {
    if (std::ranges::any_of(row->fields, [](const std::string& field) { return lower_case(field) == "nan"; }))
      continue;
    const std::vector<double> numbers = row->numbers(0, kTruthFields);
    if (std::abs(numbers[0]) > 9e15)
      throw Error(row->place + ": the first field must be a time in microseconds");
    poses.push_back(
        {std::llround(numbers[0]) * kNsPerMicrosecond, nclt_pose(std::span(numbers).subspan(1), 1)});
  }
  if (poses.empty()) throw Error(path.string() + " holds no poses; download it again");
  std::ranges::stable_sort(poses, {}, &TimedPose::time_ns);
  return poses;
}

Trajectory at_times_of(const Footage& footage, const Trajectory& poses) {
  constexpr TimeNs kMaxGapNs = 500'000'000;
  Trajectory sampled;
  for (const FrameFile& file : footage.files) {
    const auto after = std::ranges::upper_bound(poses, file.time_ns, {}, &TimedPose::time_ns);
    if (after == poses.begin() || after == poses.end()) continue;
    const auto& [before_ns, before] = after[-1];
    if (after->time_ns - kMaxGapNs > before_ns) continue;
    const double share = to_seconds(file.time_ns - before_ns) / to_seconds(after->time_ns - before_ns);
    sampled.push_back(
        {file.time_ns, before * SE3::exp(share * (before.inverse() * after->world_from_rig).log())});
  }
  return sampled;
}

}  // namespace

std::optional<Layout> nclt_layout(const fs::path& folder, Warnings& warnings) {
  Layout layout{.name = "NCLT"};
  for (int number = 1; number <= NcltCamera::kCount; ++number) {
    if (!fs::is_directory(lb3_folder(folder, number))) continue;
    layout.cameras.push_back(footage_by_count(lb3_folder(folder, number), kNsPerMicrosecond, warnings));
    layout.cameras.back().camera = number - 1;
  }
  if (layout.cameras.empty()) return std::nullopt;
  const fs::path parameters = find_parameters(folder);
  layout.calibration = {parameters};

  std::vector<fs::path> tables;
  tables.reserve(layout.cameras.size());
  for (const Footage& footage : layout.cameras) {
    tables.push_back(find_download(folder, {"U2D", "U2D_ALL_1616X1232", "cam_params", ""},
                                   "U2D_Cam" + std::to_string(footage.camera + 1) + "_1616X1232.txt"));
  }
  tbb::parallel_for(std::size_t{0}, tables.size(), [&](std::size_t i) {
    layout.cameras[i].stored_pixels =
        read_table(tables[i], NcltCamera(parameters, layout.cameras[i].camera + 1));
  });
  return layout;
}

bool is_nclt_truth(const Row& first) {
  return first.fields.size() == kTruthFields && parse_number(first.fields[0]).value_or(0) > 1e15;
}

Trajectory read_nclt_truth(const fs::path& path) {
  const SE3 body_from_cam = NcltCamera(find_parameters(fs::absolute(path).parent_path()), 1).body_from_cam;
  Trajectory truth = read_body_poses(path);
  for (TimedPose& pose : truth) pose.world_from_rig *= body_from_cam;
  return truth;
}

std::optional<Trajectory> nclt_session_truth(const fs::path& session) {
  if (!fs::is_directory(lb3_folder(session, 1))) return std::nullopt;
  const std::string name = "groundtruth_" + fs::canonical(session).filename().string() + ".csv";
  const fs::path file = find_download(session, {"ground_truth", "groundtruth", ""}, name);
  Warnings strays;
  Trajectory truth =
      at_times_of(footage_by_count(lb3_folder(session, 1), kNsPerMicrosecond, strays), read_nclt_truth(file));
  if (truth.empty()) throw Error(file.string() + " covers none of the session's images; check its date");
  return truth;
}

}  // namespace anyrig
