#include "odometry/landmark_recall.hpp"

#include <algorithm>
#include <cmath>

#include <tbb/parallel_for.h>

#include "odometry/landmark_search.hpp"

namespace anyrig {
namespace {

// Runs `search` on each candidate in parallel, and returns the results in their order.
template <typename Candidate, typename Search>
auto search_all(const std::vector<Candidate>& candidates, const Search& search) {
  std::vector<decltype(search(candidates[0]))> results(candidates.size());
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, candidates.size(), 16), [&](const auto& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) results[i] = search(candidates[i]);
  });
  return results;
}

// Put where it is seen, and with a loose distance, a landmark cannot strain the window even if the odometry
// has drifted or the match is wrong.
Landmark borrow(Landmark landmark, const Vec3& centre, const Vec3& direction) {
  constexpr double kLooseness = 0.2;
  const double shrink = 1 / landmark.point.seen_from(centre).norm();
  landmark.point = {centre, direction, shrink * landmark.point.inverse_distance};
  landmark.inverse_distance_sigma =
      std::hypot(kLooseness * landmark.point.inverse_distance, shrink * landmark.inverse_distance_sigma);
  landmark.appearance.direction_from_patch *= static_cast<float>(shrink);
  landmark.borrowed = true;
  return landmark;
}

}  // namespace

int match_other_cameras(CameraTracker& camera, const Followers& followers, const Window& window) {
  std::vector<LandmarkId> own;
  own.reserve(camera.tracks.size());
  for (const Track& track : camera.tracks) own.push_back(track.landmark->id);
  std::ranges::sort(own);
  std::vector<Follower> candidates;
  for (const auto& [id, follower] : followers) {
    const double margin_px = -0.1 * camera.eye.lens->width();  // its distance may be a guess
    if (follower.camera != &camera && !std::ranges::binary_search(own, id) &&
        camera.eye.sees(follower.landmark->point, margin_px)) {
      candidates.push_back(follower);
    }
  }
  const double scale_sigma = std::min(window.scale_sigma(), 2.0);
  const auto finds = search_all(candidates, [&](const Follower& follower) {
    const auto source = follower.camera->start(follower.landmark->point, follower.pixel);
    return source
               ? search_along_ray(camera, *follower.landmark, source->appearance, scale_sigma, window.noise())
               : std::nullopt;
  });
  int triangulated = 0;
  for (std::size_t i = 0; i < finds.size(); ++i) {
    if (!finds[i]) continue;
    LiveLandmark& landmark = *candidates[i].landmark;
    camera.tracks.emplace_back(finds[i]->track).landmark = &landmark;
    if (landmark.has_distance(0.5)) continue;
    landmark.point.inverse_distance = finds[i]->distance.inverse_distance;
    landmark.inverse_distance_sigma = finds[i]->distance.sigma;
    triangulated += landmark.has_distance(0.2) ? 1 : 0;
  }
  return triangulated;
}

void find_lost_landmarks(CameraTracker& camera, const Followers& followers, Spacing& spacing,
                         Window& window) {
  constexpr float kGap = 0.3F;
  std::vector<LiveLandmark*> candidates;
  for (auto& [id, landmark] : window.landmarks()) {
    if (!landmark.is_proven() || landmark.mistrusted || landmark.searches_left == 0 ||
        !landmark.has_distance(0.3))
      continue;
    const auto expected = expected_placement(camera, landmark.point, landmark.appearance);
    if (expected && spacing.is_clear(expected->pixel, kGap) && !followers.contains(id))
      candidates.push_back(&landmark);
  }
  const auto finds = search_all(candidates, [&](const LiveLandmark* landmark) {
    return search_along_ray(camera, *landmark, landmark->appearance, 0, window.noise());
  });
  for (std::size_t i = 0; i < finds.size(); ++i) {
    if (!finds[i]) {
      --candidates[i]->searches_left;
    } else if (spacing.is_clear(finds[i]->track.pixel(), kGap)) {
      camera.tracks.emplace_back(finds[i]->track).landmark = candidates[i];
      spacing.add(finds[i]->track.pixel());
    }
  }
}

void find_known_landmarks(CameraTracker& camera, std::span<const Landmark> known, Spacing& spacing,
                          Window& window) {
  constexpr float kGap = 0.5F;
  constexpr float kSamePoint = 0.2F;
  Spacing borrowed = spacing.emptied();
  for (const Track& track : camera.tracks) {
    if (track.landmark->borrowed) borrowed.add(track.pixel());
  }
  std::vector<const Landmark*> candidates;
  Spacing tried = borrowed;
  for (const Landmark& landmark : known) {
    const auto expected = expected_placement(camera, landmark.point, landmark.appearance);
    if (!expected || !borrowed.is_clear(expected->pixel, kGap) ||
        !tried.is_clear(expected->pixel, kSamePoint))
      continue;
    if (window.landmarks().contains(landmark.id)) continue;
    tried.add(expected->pixel);
    candidates.push_back(&landmark);
  }
  const auto finds =
      search_all(candidates, [&](const Landmark* landmark) { return search_around(camera, *landmark); });
  for (std::size_t i = 0; i < finds.size(); ++i) {
    const auto direction = finds[i] && borrowed.is_clear(finds[i]->pixel(), kGap)
                               ? camera.eye.direction_of(finds[i]->pixel())
                               : std::nullopt;
    if (!direction) continue;
    LiveLandmark& landmark = window.add(borrow(*candidates[i], camera.eye.viewpoint.centre, *direction));
    landmark.agreements = 1;  // it is where the map has it
    camera.tracks.push_back({&landmark, landmark.appearance, finds[i]->alignment});
    borrowed.add(finds[i]->pixel());
    spacing.add(finds[i]->pixel());
  }
  std::erase_if(camera.tracks, [&](const Track& track) {
    const bool displaced = !track.landmark->borrowed && !borrowed.is_clear(track.pixel(), kSamePoint);
    if (displaced) track.landmark->searches_left = 0;
    return displaced;
  });
}

}  // namespace anyrig
