#include "odometry/keyframe_builder.hpp"

#include <algorithm>
#include <cmath>

#include "odometry/depth.hpp"
#include "odometry/landmark_recall.hpp"
#include "odometry/new_landmarks.hpp"

namespace anyrig {
namespace {

constexpr double kMinUnseenShare = 0.3;

void renew_appearances(CameraTracker& camera) {
  for (Track& track : camera.tracks) {
    if (!has_outgrown_its_patch(track.alignment, camera.base_level())) continue;
    if (const auto fresh = camera.start(track.landmark->point, track.pixel())) {
      track.landmark->appearance = track.appearance = fresh->appearance;
      track.alignment.placement = fresh->alignment.placement;
      track.stale_frames = 0;
    }
  }
}

// Drops the tracks that have run into older ones.
Spacing thin_out(CameraTracker& camera, int goal) {
  Spacing spacing = Spacing::for_tracks(*camera.eye.lens, goal);
  std::erase_if(camera.tracks, [&](const Track& track) { return !spacing.claim(track.pixel(), 0.2F); });
  return spacing;
}

// Returns how many of them have a depth.
int record_sightings(const Cameras& cameras, int view, Window& window) {
  const CameraTracker& camera = cameras.of_view(view);
  LiveKeyframe& keyframe = window.newest();
  const DepthLookup depth = depth_of(cameras.image(view), *camera.eye.lens, keyframe.views[view], keyframe);
  int measured = 0;
  for (const Track& track : camera.tracks) {
    LiveLandmark& landmark = *track.landmark;
    Observation observation = camera.observe(landmark.id, track.alignment, window.noise());
    observation.inverse_range_per_m = depth.inverse_range_per_m(observation.pixel);
    const auto ray = ray_of(observation, *camera.eye.lens);
    if (!ray) continue;
    if (ray->inverse_range > 0 && landmark.sightings == 0) {
      landmark.point.inverse_distance = ray->inverse_range / keyframe.units_per_m;
      landmark.inverse_distance_sigma = 1 / (ray->inverse_range_weight * keyframe.units_per_m);
    }
    measured += ray->inverse_range > 0 ? 1 : 0;
    landmark.last_seen = keyframe.id;
    ++landmark.sightings;
    keyframe.sightings.push_back({view, &landmark, observation, *ray});
  }
  return measured;
}

void describe_view(const CameraTracker& camera, std::span<const Corner> corners, View& view,
                   std::span<Sighting> sightings) {
  std::vector<Vec2f> pixels;
  pixels.reserve(sightings.size());
  for (const Sighting& sighting : sightings) pixels.push_back(sighting.observation.pixel);
  const std::vector<Descriptor> descriptors = describe(camera.image(), camera.base_level(), pixels);
  for (std::size_t i = 0; i < sightings.size(); ++i) sightings[i].descriptor = descriptors[i];
  view.place = describe_place(camera.image(), camera.base_level(), corners);
}

}  // namespace

DistanceCounts fill_keyframe(Cameras& cameras, Window& window, const KeyframeOptions& options) {
  const auto leader_count =
      std::max<std::ptrdiff_t>(1, std::ranges::count(cameras.all(), true, &CameraTracker::leading));
  const int goal = static_cast<int>(kTrackGoal / std::sqrt(static_cast<double>(leader_count)));
  std::vector<int> views;
  Followers followers;
  const auto add_followers = [&](const CameraTracker& camera) {
    for (const Track& track : camera.tracks)
      followers.try_emplace(track.landmark->id, track.landmark, &camera, track.pixel());
  };
  for (int view = 0; view < cameras.view_count(); ++view) {
    if (cameras.has_advanced(view)) add_followers(cameras.of_view(views.emplace_back(view)));
  }

  DistanceCounts counts;
  Leaders leaders;
  LiveKeyframe& keyframe = window.newest();
  for (const int view : views) {
    CameraTracker& camera = cameras.of_view(view);
    renew_appearances(camera);
    if (options.match_cameras) counts.by_stereo += match_other_cameras(camera, followers, window);
    std::vector<Corner> corners;
    camera.leading = leaders.unseen_share(camera.eye) > kMinUnseenShare;
    if (camera.leading) {
      Spacing spacing = thin_out(camera, goal);
      find_lost_landmarks(camera, followers, spacing, window);
      find_known_landmarks(camera, options.known, spacing, window);
      corners = usable_corners(camera.image(), camera.base_level());
      add_landmarks(camera, corners, leaders, goal, spacing, window);
      add_followers(camera);
      if (std::ssize(camera.tracks) >= kMinTracks) leaders.add(camera);
    }
    const std::size_t first = keyframe.sightings.size();
    counts.by_depth += record_sightings(cameras, view, window);
    if (options.describe && !corners.empty()) {
      describe_view(camera, corners, keyframe.views[view], std::span(keyframe.sightings).subspan(first));
      cameras.annotate(keyframe.views[view]);
    }
  }
  return counts;
}

}  // namespace anyrig
