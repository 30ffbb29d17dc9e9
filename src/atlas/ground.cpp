#include "atlas/ground.hpp"

#include <algorithm>
#include <cmath>

#include <tbb/parallel_for.h>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// In stations.
constexpr int kPatchSpacing = 4;
constexpr int kPatchRadius = 8;

constexpr double kMaxCameraTiltRad = 1;
constexpr double kMaxSlopeRad = 0.15;
constexpr double kMaxHeightRatio = 1.3;
constexpr double kMinSeenShare = 0.2;

struct PlacedPatch : GroundPatch {
  int station = 0;
};

const Vec3& position_of(const SparseModel& model, int station) {
  return model.stations[station].world_from_rig.translation();
}

// What the stations around one saw, relative to it.
std::vector<Vec3> offsets_around(const SparseModel& model, int centre) {
  constexpr std::size_t kMaxPoints = 2000;
  std::vector<int> points;
  const int last = std::min(centre + kPatchRadius, static_cast<int>(model.stations.size()) - 1);
  for (int station = std::max(0, centre - kPatchRadius); station <= last; ++station) {
    for (const SparseModel::Shot& shot : model.stations[station].shots) {
      for (const SparseModel::Sighting& sighting : shot.sightings) points.push_back(sighting.point);
    }
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  std::vector<Vec3> offsets;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / kMaxPoints)
    offsets.emplace_back(model.points[points[i]].position - position_of(model, centre));
  return offsets;
}

std::vector<PlacedPatch> fit_patches(const SparseModel& model, int count, const std::optional<Vec3>& up) {
  std::vector<std::optional<GroundPatch>> fits(count);
  tbb::parallel_for(0, count, [&](int i) {
    const Vec3 top_of_image = model.stations[i * kPatchSpacing].world_from_rig.so3() * Vec3(0, -1, 0);
    fits[i] = fit_ground_patch(offsets_around(model, i * kPatchSpacing), up.value_or(top_of_image),
                               up ? kMaxSlopeRad : kMaxCameraTiltRad);
  });
  std::vector<PlacedPatch> patches;
  for (int i = 0; i < count; ++i) {
    if (fits[i]) patches.push_back({*fits[i], i * kPatchSpacing});
  }
  return patches;
}

// Those that face the way that most do.
std::vector<PlacedPatch> largest_agreement(const std::vector<PlacedPatch>& patches) {
  constexpr std::size_t kMaxCandidates = 100;
  const double min_cosine = std::cos(kMaxSlopeRad);
  std::vector<PlacedPatch> best;
  for (std::size_t i = 0; i < patches.size(); i += 1 + patches.size() / kMaxCandidates) {
    std::vector<PlacedPatch> agreeing = patches;
    std::erase_if(agreeing,
                  [&](const PlacedPatch& patch) { return patch.up.dot(patches[i].up) < min_cosine; });
    if (agreeing.size() > best.size()) best = std::move(agreeing);
  }
  return best;
}

// Each station stands over the plane of the patch that is nearest to it along the path.
std::vector<GroundPatch> spread_over_stations(const SparseModel& model,
                                              const std::vector<PlacedPatch>& patches) {
  std::vector<GroundPatch> under;
  auto patch = patches.begin();
  for (int station = 0; station < std::ssize(model.stations); ++station) {
    if (patch + 1 != patches.end() && patch[1].station - station < station - patch->station) ++patch;
    under.push_back(
        {patch->up, patch->height_of(position_of(model, station) - position_of(model, patch->station))});
  }
  return under;
}

}  // namespace

void Ground::transform(const Similarity& target_from_world) {
  up = target_from_world.rigid.so3() * up;
  camera_height *= target_from_world.scale;
  for (GroundPatch& patch : under_stations)
    patch = {target_from_world.rigid.so3() * patch.up, target_from_world.scale * patch.height};
}

std::optional<Ground> find_ground(const SparseModel& model, const std::optional<Vec3>& up) {
  const int count = (static_cast<int>(model.stations.size()) + kPatchSpacing - 1) / kPatchSpacing;
  std::vector<PlacedPatch> patches = largest_agreement(fit_patches(model, count, up));
  const double seen_share = static_cast<double>(patches.size()) / count;
  if (!(seen_share >= kMinSeenShare)) return std::nullopt;

  std::vector<double> heights(patches.size());
  std::ranges::transform(patches, heights.begin(), &PlacedPatch::height);
  const double height = median(heights);
  // The others are on table tops and the like.
  std::erase_if(patches, [&](const PlacedPatch& patch) {
    return std::max(patch.height / height, height / patch.height) > kMaxHeightRatio;
  });
  Vec3 sum = Vec3::Zero();
  for (const PlacedPatch& patch : patches) sum += patch.up;
  return Ground{up.value_or(sum.normalized()), height,
                (quantile(heights, 0.75) - quantile(heights, 0.25)) / height, seen_share,
                spread_over_stations(model, patches)};
}

}  // namespace anyrig
