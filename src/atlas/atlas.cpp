#include "atlas/atlas.hpp"

#include <algorithm>

#include <malloc.h>

#include "atlas/adoption.hpp"
#include "atlas/calibration_freedom.hpp"
#include "atlas/refinement.hpp"
#include "geometry/error.hpp"

namespace anyrig {

namespace {

// Refinement needs the memory more. It asks for large blocks, which these small ones could not serve.
void release_appearances(Map& map) {
  map.appearances = {};
  for (Node& node : map.nodes) {
    for (View& view : node.keyframe.views) std::vector<Descriptor>().swap(view.descriptors);
  }
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

Atlas::Atlas(const AtlasOptions& options)
    : options_(options), builder_(map_), locator_(map_, *options_.registration) {}

void Atlas::apply(const Record& record) {
  if (const auto* const start = std::get_if<RunStart>(&record)) {
    map_.runs.push_back({*start});
    open_runs(map_.newest_run(), /*is_merge=*/false);
    first_node_of_run_ = map_.nodes.size();
  } else if (const auto* const merge = std::get_if<Merge>(&record)) {
    if (merge->runs > std::ssize(map_.runs))
      throw Error("a merge has more runs than its map; the map is damaged");
    open_runs(static_cast<int>(map_.runs.size()) - merge->runs, /*is_merge=*/true);
  } else if (const auto* const submap = std::get_if<Submap>(&record)) {
    builder_.add(*submap, map_.newest_run());
    locator_.note(*submap);
  } else if (const auto* const loop = std::get_if<Loop>(&record)) {
    builder_.add(*loop);
  } else if (const auto* const rejection = std::get_if<Rejection>(&record)) {
    rejections_.push_back(*rejection);
  } else if (const auto* const depth = std::get_if<SubmapDepth>(&record)) {
    map_.depths.push_back(*depth);
    map_.runs.back().is_dense = true;
  } else {
    builder_.solve();
    adopt(std::get<Solution>(record), map_);
  }
}

void Atlas::open_runs(int first, bool is_merge) {
  builder_.solve();
  map_.first_open_run = first;
  map_.is_merged = is_merge;
  rejections_.clear();
  for (int node = 0; node < std::ssize(map_.nodes); ++node) {
    // A later run fits itself to the map as it is, whose frame its user relies on.
    map_.graph.nodes[node].fixed = !map_.is_open(node);
    if (map_.is_open(node)) map_.doubt_unit(node);
  }
}

std::vector<Record> Atlas::locate(const Submap& recent) {
  std::vector<Record> records = locator_.locate(recent);
  for (const Record& record : records) apply(record);
  return records;
}

std::optional<Correction> Atlas::correction(int piece) const {
  const std::optional<Seat> seat = locator_.odometry_seat(piece);
  if (!seat) return std::nullopt;
  return Correction{map_.group_of(seat->node), map_.world_from(*seat)};
}

std::optional<Rig> Atlas::better_lenses() {
  // The map doubles between these, so together they cost as much as refining its first few hundred keyframes
  // twice.
  constexpr std::size_t kLastAt = 240;
  if (next_calibration_at_ > kLastAt || map_.nodes.size() - first_node_of_run_ < next_calibration_at_)
    return std::nullopt;
  next_calibration_at_ *= 2;
  // A guessed calibration comes from more keyframes than these.
  if (map_.runs.back().trust == CalibrationTrust::kGuessed) return std::nullopt;
  const auto has_free_lens = [](const Bundle::Camera& camera) { return camera.internal.is_free(); };
  if (std::ranges::none_of(free_calibration(map_, map_.newest_run()), has_free_lens)) return std::nullopt;
  return refine(map_, {}).runs.back().rig;
}

Solution Atlas::conclude(bool refine) {
  builder_.solve();
  if (refine && !map_.nodes.empty()) {
    release_appearances(map_);
    std::vector<std::pair<LandmarkId, LandmarkId>> same_landmarks;
    for (const auto& [loop, edge] : builder_.loops()) {
      if (!map_.graph.edges[edge].withdrawn)
        std::ranges::copy(loop.same_landmarks, std::back_inserter(same_landmarks));
    }
    return anyrig::refine(map_, same_landmarks);
  }
  Solution solution;
  for (const Run& run : std::span(map_.runs).subspan(map_.first_open_run)) solution.runs.push_back({run.rig});
  for (int node = 0; node < std::ssize(map_.nodes); ++node)
    solution.poses.push_back({map_.nodes[node].keyframe.id, map_.world_from(node)});
  return solution;
}

}  // namespace anyrig
