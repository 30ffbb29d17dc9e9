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

ScaleSource scale_source_of(const Atlas& atlas, int group) {
  constexpr double kMaxScaleSigma = 0.05;
  const Map& map = atlas.map();
  ScaleSource source = ScaleSource::kUnobservable;
  for (const Node& node : map.nodes) {
    if (node.group != group) continue;
    if (node.keyframe.scale_sigma == 0) return node.scale_source;
    if (std::min(atlas.solution().scale_sigma.value_or(1), node.keyframe.scale_sigma) < kMaxScaleSigma)
      source = node.scale_source;
  }
  return source;
}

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

std::map<int, Trajectory> trajectories_of(const Atlas& atlas, const Store& store, int camera) {
  std::map<int, Trajectory> by_group;
  store.read(
      [&](const Record& record) {
        if (const auto* const submap = std::get_if<Submap>(&record))
          atlas.add_poses(*submap, by_group, camera);
      },
      /*last_run_only=*/true);
  return by_group;
}

Results results_of(const Atlas& atlas, const Store& store, const DenseProgress& progress) {
  std::map<int, Trajectory> by_group = trajectories_of(atlas, store, 0);
  std::vector<std::pair<int, Trajectory>> groups(std::move_iterator(by_group.begin()),
                                                 std::move_iterator(by_group.end()));
  std::ranges::stable_sort(groups, std::greater{}, [](const auto& group) { return group.second.size(); });

  const Map& map = atlas.map();
  const RunStart& run = map.runs.back();
  Results results{.cameras = {run.rig, run.trust, run.clock_offsets_s},
                  .keyframes = static_cast<int>(map.nodes.size()),
                  .landmarks = static_cast<int>(map.landmarks.size()),
                  .loops = atlas.loop_count(),
                  .withdrawn_loops = atlas.withdrawn_loop_count(),
                  .rejected_loops = atlas.rejections()};
  results.cameras.follow(atlas.solution());
  if (groups.empty()) return results;
  const int largest = groups.front().first;
  results.group = largest;
  if (atlas.is_dense()) results.cloud = surface_of(map, largest, progress);
  if (results.cloud.empty()) results.cloud = cloud_of(map, largest);
  results.scale_source = scale_source_of(atlas, largest);
  results.in_earlier_map = map.nodes[largest].run + 1 < std::ssize(map.runs);
  const std::vector<std::pair<int, int>> loops = map.loops(/*withdrawn=*/false);
  for (auto& [group, trajectory] : groups) {
    results.pieces.push_back(std::move(trajectory));
    auto& ends = results.loop_ends.emplace_back();
    for (const auto& [old, recent] : loops) {
      if (map.group_of(recent) == group)
        ends.push_back({map.world_from(old).rigid.translation(), map.world_from(recent).rigid.translation()});
    }
  }
  return results;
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

Results load_results(const std::filesystem::path& map_path) {
  const Store store = Store::open(map_path);
  Atlas atlas;
  load_atlas(map_path, store, atlas);
  return results_of(atlas, store);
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
