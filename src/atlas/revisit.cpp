#include "atlas/revisit.hpp"

#include <algorithm>
#include <map>

#include "atlas/resection.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr double kMapErrorPx = 0.7;
constexpr int kMinBorrowed = 20;

// Whether an eye sees the point from about the distance and the side that it was seen from before.
bool looks_alike(const Eye& eye, const AnchoredPoint& point, const Vec3& earlier_centre) {
  const Vec3 now = point.seen_from(eye.viewpoint.centre);
  const Vec3 before = point.seen_from(earlier_centre);
  const double ratio = now.norm() / before.norm();
  return ratio > 0.6 && ratio < 1.6 && now.dot(before) > 0.85 * now.norm() * before.norm() && eye.sees(point);
}

int count_alike(const Map& map, int node, std::span<const Eye> eyes) {
  constexpr std::size_t kSamples = 12;
  int count = 0;
  for (const View& view : map.nodes[node].keyframe.views) {
    for (std::size_t i = 0; i < view.descriptors.size(); i += 1 + view.descriptors.size() / kSamples) {
      const AnchoredPoint point = map.in_world(*map.find(view.observations[i].landmark)).point;
      const auto sees = [&](const Eye& eye) {
        return looks_alike(eye, point, map.world_from(node).rigid.translation());
      };
      count += std::ranges::any_of(eyes, sees) ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

std::optional<Revisit> find_revisit(const Map& map, const Keyframe& keyframe, const Submap& submap) {
  std::vector<Correspondence> correspondences;
  std::vector<const MapLandmark*> landmarks;
  std::size_t observation_count = 0;
  for (int view = 0; view < std::ssize(keyframe.views); ++view) {
    for (const Observation& observation : keyframe.views[view].observations) {
      ++observation_count;
      const Landmark* const own = submap.find(observation.landmark);
      const MapLandmark* const old = own->borrowed ? map.find(own->id) : nullptr;
      if (old == nullptr) continue;
      correspondences.push_back({view, observation, map.in_world(*old), own});
      landmarks.push_back(old);
    }
  }
  if (std::ssize(landmarks) < kMinBorrowed) return std::nullopt;
  const auto resection = resect(keyframe, submap.rig, correspondences, kMapErrorPx);
  if (!resection ||
      resection->inlier_count < std::max<std::ptrdiff_t>(kMinBorrowed, std::ssize(landmarks) * 3 / 5))
    return std::nullopt;

  std::map<int, int> votes;
  std::vector<int> sightings;
  std::vector<LandmarkId> agreeing;
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    if (!resection->inliers[i]) continue;
    ++votes[landmarks[i]->host];
    agreeing.push_back(landmarks[i]->id);
    sightings.push_back(landmarks[i]->sightings);
  }
  std::ranges::sort(agreeing);
  const int host = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; })->first;
  Similarity world_from_rig = resection->old_from_rig;
  if (keyframe.scale_sigma == 0 && map.nodes[host].keyframe.scale_sigma == 0) world_from_rig.scale = 1;
  return Revisit{{host, map.world_from(host).inverse() * world_from_rig},
                 resection->information,
                 std::move(agreeing),
                 resection->inlier_count / static_cast<double>(observation_count),
                 median(std::move(sightings))};
}

std::vector<int> nodes_in_view(const Map& map, std::span<const int> nodes, const Frame& frame, const Rig& rig,
                               const Similarity& world_from_odom, std::size_t count) {
  constexpr int kMinAlike = 3;
  Frame in_world{frame.time_ns, frame.odom_from_rig, frame.velocity, frame.units_per_m};
  in_world.transform(world_from_odom);
  std::vector<Eye> eyes;
  for (const View& view : frame.views) {
    if (view.place) eyes.push_back(in_world.eye(view, rig));
  }
  std::vector<std::pair<int, int>> ranking;  // of equals, the older is better
  for (const int node : nodes) {
    if (const int alike = count_alike(map, node, eyes); alike >= kMinAlike)
      ranking.emplace_back(-alike, node);
  }
  std::ranges::sort(ranking);
  std::vector<int> best(std::min(ranking.size(), count));
  for (std::size_t i = 0; i < best.size(); ++i) best[i] = ranking[i].second;
  return best;
}

std::vector<Landmark> landmarks_of(const Map& map, std::span<const int> nodes,
                                   const Similarity& odom_from_world) {
  std::vector<const MapLandmark*> chosen;
  for (const int node : nodes) {
    for (const View& view : map.nodes[node].keyframe.views) {
      for (const Observation& observation : std::span(view.observations).first(view.descriptors.size()))
        chosen.push_back(map.find(observation.landmark));
    }
  }
  std::ranges::sort(
      chosen, {}, [](const MapLandmark* landmark) { return std::pair(-landmark->sightings, landmark->id); });
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());

  std::vector<Landmark> landmarks;
  landmarks.reserve(chosen.size());
  for (const MapLandmark* const landmark : chosen) {
    const auto& [point, sigma] = landmark->in_host;
    if (sigma < 0.3 * point.inverse_distance)
      landmarks.push_back(map.landmark_in(odom_from_world, *landmark));
  }
  return landmarks;
}

}  // namespace anyrig
