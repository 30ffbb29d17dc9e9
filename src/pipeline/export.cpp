#include "pipeline/export.hpp"

#include <algorithm>
#include <array>

#include <opencv2/core.hpp>

#include "atlas/atlas.hpp"
#include "geometry/error.hpp"
#include "io/ros_grid.hpp"
#include "io/stream_info.hpp"
#include "io/text.hpp"
#include "io/trajectory_formats.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"
#include "pipeline/colmap_export.hpp"
#include "pipeline/export_world.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/results.hpp"
#include "pipeline/scans.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

bool wants(const ExportOptions& options, std::string_view format) {
  return std::ranges::count(options.formats, format) > 0;
}

bool wants_trajectories(const ExportOptions& options) {
  return wants(options, "tum") || wants(options, "kitti") || wants(options, "euroc");
}

void require(bool condition, const std::string& message) {
  if (!condition) throw Error(message);
}

void check(const ExportOptions& options) {
  constexpr std::array kFormats{"tum", "kitti", "euroc", "colmap", "grid"};
  for (const std::string& format : options.formats) {
    require(std::ranges::count(kFormats, format) > 0,
            "there is no format named '" + format +
                "'; choose from tum, kitti, euroc, colmap and grid (cloud.ply is always written)");
  }
  const auto is_length = [](double length_m) { return length_m >= 0.001 && length_m <= 1000; };
  require(is_length(options.camera_height_m.value_or(1)),
          "--camera-height must be from 0.001 to 1000 metres");
  require(is_length(options.cell_m.value_or(1)), "--cell must be from 0.001 to 1000 metres");
  require(options.up.empty() || (options.up.size() == 3 && std::isnormal(Vec3(options.up.data()).norm())),
          "--up must be three numbers that are not all zero, such as 0,-1,0");
  const std::vector<double>& heights_m = options.obstacle_heights_m;
  require(
      heights_m.size() == 2 && heights_m[0] >= 0 && heights_m[0] < heights_m[1] && is_length(heights_m[1]),
      "--obstacle-heights must be two heights in metres, the lower one first, such as 0.15,2");
  require(!options.cell_m || wants(options, "grid"), "--cell is for the grid; add --format grid");
  require(options.cameras.empty() || wants_trajectories(options) || wants(options, "colmap"),
          "--camera needs something to write for it; add --format tum, kitti, euroc or colmap");
}

std::vector<int> chosen_cameras(const ExportOptions& options, int count) {
  for (const int camera : options.cameras) {
    require(camera >= 0 && camera < count, "--camera " + std::to_string(camera) +
                                               " is not in the map; choose from 0 to " +
                                               std::to_string(count - 1));
  }
  std::vector<int> cameras;
  for (int camera = 0; camera < count; ++camera) {
    if (options.cameras.empty() || std::ranges::count(options.cameras, camera) > 0) cameras.push_back(camera);
  }
  return cameras;
}

std::size_t chosen_robot(const ExportOptions& options, std::span<const Robot> robots, bool is_merged) {
  require(!robots.empty(), "the map names no robot; merge its runs again");
  if (!options.robot) return groups_of(robots).front().front();
  require(is_merged, "--robot is for merged maps; drop it");
  const auto found = std::ranges::find(robots, *options.robot, &Robot::name);
  std::string names;
  for (const Robot& robot : robots) names += (names.empty() ? "" : ", ") + robot.name;
  require(found != robots.end(), "the map has no robot named '" + *options.robot + "'; choose from " + names);
  return found - robots.begin();
}

WorldRequest request_of(const ExportOptions& options, bool is_metric) {
  const bool grid = wants(options, "grid");
  require(
      !grid || is_metric || options.camera_height_m,
      "an occupancy grid needs metres, and this map's lengths are in an arbitrary unit; add --camera-height "
      "METRES, or run with calibrated stereo, --baseline or --depth");
  return {.is_metric = is_metric,
          .level = options.level || grid || !options.up.empty(),
          .needs_ground = grid,
          .up = options.up.empty() ? std::nullopt : std::optional(Vec3(options.up.data()).normalized()),
          .camera_height_m = options.camera_height_m};
}

void transform(Trajectory& trajectory, const Similarity& export_from_run) {
  for (TimedPose& pose : trajectory) pose.world_from_rig = export_from_run * pose.world_from_rig;
}

// The other pieces have worlds of their own, of which nothing is known.
void transform(Results& results, const Similarity& export_from_run, bool rig_shares_unit) {
  transform(results.pieces.front(), export_from_run);
  for (ColouredPoint& point : results.cloud) {
    point.position = (export_from_run * Vec3(point.position.cast<double>())).cast<float>();
    point.normal = (export_from_run.rigid.so3() * Vec3(point.normal.cast<double>())).cast<float>();
  }
  if (!rig_shares_unit) return;
  for (Camera& camera : results.cameras.rig) camera.rig_from_cam.translation() *= export_from_run.scale;
}

void transform(std::span<Robot> robots, int group, const Similarity& export_from_run) {
  for (Robot& robot : robots) {
    for (Robot::Piece& piece : robot.pieces) {
      if (piece.group == group) transform(piece.poses, export_from_run);
    }
  }
}

void write_camera(const fs::path& folder, int camera, const Trajectory& trajectory,
                  const ExportOptions& options) {
  const auto path = [&](const char* ending) { return camera_path(folder, camera, ending); };
  create_folder(path("").parent_path());
  if (wants(options, "tum")) write_tum(path(".tum"), trajectory);
  if (wants(options, "kitti")) write_kitti(path(".kitti"), path(".times"), trajectory);
  if (wants(options, "euroc")) write_euroc(path(".csv"), trajectory);
}

std::string write_grid(const fs::path& folder, const OccupancyGrid& grid) {
  write_ros_grid(folder, grid.cells, grid.origin_m, grid.cell_m);
  const double free_m2 = cv::countNonZero(grid.cells == OccupancyGrid::kFree) * grid.cell_m * grid.cell_m;
  return "The grid has " + size_text(grid.cells.cols, grid.cells.rows) + " cells of " +
         format_fixed(grid.cell_m, 3) + " m, and " + format_fixed(free_m2, 1) + " square metres are free.";
}

}  // namespace

std::vector<std::string> export_map(const fs::path& map_path, const fs::path& folder,
                                    const ExportOptions& options) {
  check(options);
  const Store store = Store::open(map_path);
  Atlas atlas;
  load_atlas(map_path, store, atlas);
  const Map& map = atlas.map();
  std::vector<Robot> robots = robots_of(map, store);
  const std::size_t chosen = chosen_robot(options, robots, map.is_merged);
  Results results = results_of(atlas, robots[chosen]);
  const RunStart& run = map.runs[robots[chosen].run];
  const bool unit_is_spacing = run.unit_is_spacing && !map.is_merged;
  const std::vector<int> cameras = chosen_cameras(options, static_cast<int>(run.rig.size()));
  const WorldRequest request =
      request_of(options, results.scale_source != ScaleSource::kUnobservable && !unit_is_spacing);
  const bool moves = request.level || request.camera_height_m;

  SparseModel model;
  if (moves || wants(options, "colmap")) {
    require(!results.pieces.empty(),
            map_path.string() + ": its newest run posed no frame; export it without flags");
    model = sparse_model_of(atlas, results.group);
  }
  ExportWorld world;
  if (moves) {
    world = choose_world(model, request);
    model.transform(world.export_from_run);
    transform(results, world.export_from_run, run.unit_is_spacing);
    transform(robots, results.group, world.export_from_run);
  }
  std::optional<ColmapExport> colmap;
  if (wants(options, "colmap")) colmap.emplace(model, map, options.cameras);
  std::optional<OccupancyGrid> grid;
  if (wants(options, "grid")) {
    grid = occupancy_of(scans_of(map, world.export_from_run, model, *world.ground),
                        {options.cell_m, options.obstacle_heights_m[0], options.obstacle_heights_m[1]});
  }

  // Exporting into the run's own folder finishes a killed run.
  std::error_code missing;
  const bool in_place = fs::equivalent(map_path, folder / "map.db", missing);
  if (!map.is_merged) robots.clear();
  std::vector<std::string> names(robots.size());
  std::ranges::transform(robots, names.begin(), &Robot::name);
  (in_place ? prepare_run_folder : prepare_output_folder)(folder, options.overwrite, std::move(names));
  write_results(folder, results);
  write_robots(folder, robots);
  for (const int camera : wants_trajectories(options) ? cameras : std::vector<int>()) {
    std::vector<Robot::Piece> pieces = std::move(robots_of(map, store, camera)[chosen].pieces);
    const auto piece = std::ranges::find(pieces, results.group, &Robot::Piece::group);
    Trajectory trajectory = piece == pieces.end() ? Trajectory() : std::move(piece->poses);
    if (moves) transform(trajectory, world.export_from_run);
    write_camera(folder, camera, trajectory, options);
  }
  std::vector<std::string> lines = std::move(world.notes);
  if (grid) lines.push_back(write_grid(folder, *grid));
  if (colmap) lines.push_back(colmap->write(folder));
  lines.push_back("Exported " + std::to_string(results.pieces.empty() ? 0 : results.pieces.front().size()) +
                  " poses to " + folder.string());
  return lines;
}

}  // namespace anyrig
