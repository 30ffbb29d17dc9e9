#include "pipeline/results.hpp"

#include <algorithm>

#include "atlas/atlas.hpp"
#include "geometry/error.hpp"
#include "io/kalibr.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"
#include "pipeline/output_folder.hpp"

namespace anyrig {
namespace {

std::vector<ColouredPoint> cloud_of(const Map& map, int group) {
  std::vector<ColouredPoint> cloud;
  for (const MapLandmark& landmark : map.landmarks) {
    const auto [point, sigma] = map.in_world(landmark);
    if (map.group_of(landmark.host) == group && sigma < 0.05 * point.inverse_distance) {
      cloud.push_back({point.position().cast<float>(), landmark.rgb});
    }
  }
  return cloud;
}

}  // namespace

ScaleSource scale_source_of(const Map& map, int group) {
  constexpr double kMaxScaleSigma = 0.05;
  ScaleSource source = ScaleSource::kUnobservable;
  for (const Node& node : map.nodes) {
    if (node.group != group || node.scale_source == ScaleSource::kUnobservable) continue;
    if (node.keyframe.scale_sigma == 0) return node.scale_source;
    if (std::min(map.runs[node.run].solved.scale_sigma.value_or(1), node.keyframe.scale_sigma) <
        kMaxScaleSigma)
      source = node.scale_source;
  }
  return source;
}

std::vector<std::array<Vec3, 2>> loop_ends_of(const Map& map, int group) {
  std::vector<std::array<Vec3, 2>> ends;
  for (const auto& [old, recent] : map.loops(/*withdrawn=*/false)) {
    if (map.group_of(recent) == group)
      ends.push_back({map.world_from(old).rigid.translation(), map.world_from(recent).rigid.translation()});
  }
  return ends;
}

MapResults map_results_of(const Atlas& atlas, const Robot& robot, const DenseProgress& progress) {
  const Map& map = atlas.map();
  MapResults results{.keyframes = static_cast<int>(map.nodes.size()),
                     .landmarks = static_cast<int>(map.landmarks.size()),
                     .loops = atlas.loop_count(),
                     .withdrawn_loops = atlas.withdrawn_loop_count()};
  for (const Rejection& rejection : atlas.rejections()) ++results.rejected_loops[rejection.reason];
  if (robot.pieces.empty()) return results;
  results.group = robot.pieces.front().group;
  if (std::ranges::any_of(std::span(map.runs).subspan(map.first_open_run), &Run::is_dense))
    results.cloud = surface_of(map, results.group, progress);
  if (results.cloud.empty()) results.cloud = cloud_of(map, results.group);
  results.scale_source = scale_source_of(map, results.group);
  return results;
}

Results results_of(const Atlas& atlas, Robot robot, const DenseProgress& progress) {
  Results results{map_results_of(atlas, robot, progress), std::move(robot.cameras)};
  results.in_earlier_map = !robot.pieces.empty() && !atlas.map().is_open(results.group);
  for (auto& [group, poses] : robot.pieces) {
    results.pieces.push_back(std::move(poses));
    results.loop_ends.push_back(loop_ends_of(atlas.map(), group));
  }
  return results;
}

Results results_of(const Atlas& atlas, const Store& store, const DenseProgress& progress) {
  return results_of(atlas, std::move(robots_of(atlas.map(), store).back()), progress);
}

void load_atlas(const std::filesystem::path& map_path, const Store& store, Atlas& atlas) {
  bool concluded = false;
  store.read([&](const Record& record) {
    atlas.apply(record);
    concluded = ends_a_run(record);
  });
  if (atlas.map().nodes.empty())
    throw Error(map_path.string() + " holds no keyframes: its run ended before it had tracked anything");
  if (!concluded) atlas.apply(atlas.conclude(/*refine=*/true));
}

std::filesystem::path map_path_of(const std::filesystem::path& run) {
  return std::filesystem::is_directory(run) ? run / "map.db" : run;
}

void write_results(const std::filesystem::path& folder, const Results& results) {
  write_tum(folder / "trajectory.tum", results.pieces.empty() ? Trajectory() : results.pieces.front());
  for (int piece = 1; piece < std::ssize(results.pieces); ++piece) {
    std::filesystem::create_directories(piece_path(folder, piece).parent_path());
    write_tum(piece_path(folder, piece), results.pieces[piece]);
  }
  write_ply(folder / "cloud.ply", results.cloud);
  write_kalibr(folder / "rig.yaml", results.cameras.rig);
}

}  // namespace anyrig
