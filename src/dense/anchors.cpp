#include "dense/anchors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include <tbb/parallel_for.h>

#include "dense/voxel.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr float kSpacingPerRadius = 0.05;
constexpr float kMinNormalCosine = 0.7;
constexpr int kCandidateStride = 7;  // of the cells; odd, so that the rows are staggered

struct Sighting {
  int submap = 0;
  float offset = 0;  // of that submap's surface from the anchor, along its normal
  float weight = 0;
};

struct Anchor {
  Vec3f position;
  Vec3f normal;
  std::vector<Sighting> sightings;
};

// A submap, unpacked.
struct Surface {
  Surface(std::span<const PlacedSubmap> submaps, int index)
      : submap(index), sheets(sheets_of(submaps[index])) {
    Vec3 sum = Vec3::Zero();
    for (const Sheet& sheet : sheets) {
      for (std::size_t cell = 0; cell < sheet.surfels.size(); cell += kCandidateStride) {
        if (sheet.surfels[cell].weight == 0) continue;
        const Vec3f& position = candidates.emplace_back(&sheet.surfels[cell])->position;
        bounds.extend(position);
        sum += position.cast<double>();
      }
    }
    if (candidates.empty()) return;
    const Vec3f centroid = (sum / candidates.size()).cast<float>();
    std::vector<float> radii(candidates.size());
    std::ranges::transform(candidates, radii.begin(),
                           [&](const Surfel* surfel) { return (surfel->position - centroid).norm(); });
    spacing = kSpacingPerRadius * quantile(std::move(radii), 0.9);
  }

  int submap;
  std::vector<Sheet> sheets;
  std::vector<const Surfel*> candidates;
  Eigen::AlignedBox3f bounds;
  float spacing = 0;  // of its anchors, and how far from one its surface may lie
};

std::optional<Sighting> sight(const Anchor& anchor, const Surface& surface) {
  constexpr float kMinSurfels = 5;
  if (surface.bounds.squaredExteriorDistance(anchor.position) > surface.spacing * surface.spacing)
    return std::nullopt;
  float count = 0;
  float weight = 0;
  float weighted_offset = 0;
  for (const Sheet& sheet : surface.sheets) {
    const Vec2f cell = cell_of(sheet.grid, sheet.cam_from_world * anchor.position);
    if (!contains(sheet.grid, cell)) continue;
    const auto centre = std::lround(cell.y()) * sheet.grid.width + std::lround(cell.x());
    for (int around = 0; around < 9; ++around) {
      const Surfel& surfel = sheet.surfels[centre + (around / 3 - 1) * sheet.grid.width + around % 3 - 1];
      const Vec3f gap = surfel.position - anchor.position;
      if (surfel.normal.dot(anchor.normal) < kMinNormalCosine || gap.norm() > surface.spacing) continue;
      ++count;
      weight += surfel.weight;
      weighted_offset += surfel.weight * gap.dot(anchor.normal);
    }
  }
  if (count < kMinSurfels) return std::nullopt;
  return Sighting{surface.submap, weighted_offset / weight, weight / count};
}

void propagate(std::span<Anchor> anchors, const Surface& surface) {
  if (surface.spacing == 0) return;
  tbb::parallel_for(std::size_t{0}, anchors.size(), [&](std::size_t i) {
    if (const auto sighting = sight(anchors[i], surface)) anchors[i].sightings.push_back(*sighting);
  });
}

// Adds the most confident point of each voxel that has inherited no anchor.
void extract(const Surface& surface, std::vector<Anchor>& anchors) {
  if (surface.spacing == 0) return;
  std::map<VoxelKey, const Surfel*> best;
  for (const Surfel* const surfel : surface.candidates) {
    const Surfel*& held = best[voxel_of(surfel->position, surface.spacing)];
    if (held == nullptr || surfel->weight > held->weight) held = surfel;
  }
  for (const Anchor& anchor : anchors) {
    if (!anchor.sightings.empty() && anchor.sightings.back().submap == surface.submap)
      best.erase(voxel_of(anchor.position, surface.spacing));
  }
  for (const auto& [voxel, surfel] : best) anchors.push_back({surfel->position, surfel->normal});
}

// Gives the weighted mean of the sightings, after dropping those far from their median.
float fuse(std::vector<Sighting>& sightings) {
  constexpr float kMaxDeviations = 3.5 / 0.6745;  // in median absolute deviations
  std::vector<float> values(sightings.size());
  std::ranges::transform(sightings, values.begin(), &Sighting::offset);
  const float middle = median(values);
  const auto deviation = [&](const Sighting& sighting) { return std::abs(sighting.offset - middle); };
  std::ranges::transform(sightings, values.begin(), deviation);
  if (const float limit = kMaxDeviations * median(values); limit > 0)
    std::erase_if(sightings, [&](const Sighting& sighting) { return deviation(sighting) > limit; });
  float weight = 0;
  float sum = 0;
  for (const Sighting& sighting : sightings) {
    weight += sighting.weight;
    sum += sighting.weight * sighting.offset;
  }
  return sum / weight;
}

}  // namespace

std::vector<std::vector<Pull>> tie_anchors(std::span<const PlacedSubmap> submaps,
                                           const std::function<void()>& advance) {
  std::vector<Anchor> anchors;
  std::vector<std::size_t> ends;  // of the anchors that were extracted up to each submap
  for (int submap = 0; submap < std::ssize(submaps); ++submap, advance()) {
    const Surface surface(submaps, submap);
    propagate(anchors, surface);
    extract(surface, anchors);
    ends.push_back(anchors.size());
  }
  // Backwards: each submap looks for its own anchors and all later ones.
  for (int submap = 0; submap < std::ssize(submaps); ++submap, advance())
    propagate(std::span(anchors).subspan(submap == 0 ? 0 : ends[submap - 1]), Surface(submaps, submap));

  std::vector<std::vector<Pull>> pulls(submaps.size());
  for (auto& [position, normal, sightings] : anchors) {
    if (sightings.size() < 2) continue;
    const float fused = fuse(sightings);
    for (const auto& [submap, offset, weight] : sightings)
      pulls[submap].push_back({position + offset * normal, normal, fused - offset});
  }
  return pulls;
}

}  // namespace anyrig
