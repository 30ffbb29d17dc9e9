#include "odometry/keyframe_builder.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include <Eigen/LU>
#include <tbb/parallel_for.h>
#include "geometry/tune.hpp"

namespace anyrig {
namespace {

#define kTrackGoal TUNE(GOAL, 450)
constexpr int kMinLeaderTracks = 30;
constexpr int kMaxSearches = 3;

const Vec2f& pixel_of(const Track& track) { return track.alignment.placement.pixel; }

// Runs `search` on each candidate in parallel, and returns the results in their order.
template <typename Candidate, typename Search>
auto search_all(const std::vector<Candidate>& candidates, const Search& search) {
  std::vector<decltype(search(candidates[0]))> results(candidates.size());
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, candidates.size(), 32), [&](const auto& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) results[i] = search(candidates[i]);
  });
  return results;
}

// A patch that has grown or shrunk too far is cut afresh, although that lets the track drift a little.
void renew_appearances(CameraTracker& camera) {
  for (Track& track : camera.tracks) {
    const float area = (track.alignment.placement.warp / scale_of(camera.base_level())).determinant();
    if (area > TUNEF(AREAMIN, 0.5) && area < TUNEF(AREAMAX, 2.5) && track.alignment.correlation > TUNEF(RENEWNCC, 0) && track.stale_frames < TUNE(RENEWSTALE, 100)) continue;
    if (const auto fresh = camera.start(*track.landmark, pixel_of(track))) {
      track.landmark->appearance = track.appearance = fresh->appearance;
      track.alignment.placement = fresh->alignment.placement;
      track.stale_frames = 0;
    }
  }
}

}  // namespace

KeyframeBuilder::KeyframeBuilder(const KeyframeContext& context)
    : context_(context), keyframe_(context.window.keyframes().back()) {
  const auto leaders = std::max<std::ptrdiff_t>(1, std::ranges::count(context.cameras, true, &CameraTracker::leading));
  track_goal_ = static_cast<int>(kTrackGoal / std::sqrt(static_cast<double>(leaders)));
}

void KeyframeBuilder::build(const Capture& capture, std::span<const int> views) {
  for (const int view : views) {
    const CameraTracker& camera = context_.cameras[capture[view].camera];
    for (const Track& track : camera.tracks) followed_.try_emplace(track.landmark->id, Source{&camera, pixel_of(track)});
  }
  for (const int view : views) {
    CameraTracker& camera = context_.cameras[capture[view].camera];
    camera.leading = uncovered_share(camera) > 0.3;
    renew_appearances(camera);
    if (context_.match_cameras) match_other_cameras(camera);
    std::vector<Corner> corners;
    if (camera.leading) {
      const Lens& lens = *camera.eye.lens;
      const double area_px = 1.0 * lens.width() * lens.height();
      Spacing spacing(lens.width(), lens.height(), static_cast<float>(0.8 * std::sqrt(area_px / track_goal_)));
      std::erase_if(camera.tracks, [&](const Track& track) {
        const bool crowded = !spacing.is_clear(pixel_of(track), 0.2F);
        if (!crowded) spacing.add(pixel_of(track));
        return crowded;
      });
      find_lost(camera, spacing);
      find_known(camera, spacing);
      corners = detect_corners(camera.image(), camera.base_level() + 1);
      add_corners(camera, corners, spacing);
      camera.leading = std::ssize(camera.tracks) >= kMinLeaderTracks || leaders_.empty();
      if (std::ssize(camera.tracks) >= kMinLeaderTracks) leaders_.push_back(&camera);
    }
    record(view, capture[view], corners);
  }
}

bool KeyframeBuilder::is_covered(const CameraTracker& camera, const Vec2f& pixel) const {
  const auto bearing = camera.eye.lens->unproject(pixel.cast<double>());
  if (!bearing) return true;
  const Viewpoint& viewpoint = camera.eye.viewpoint;
  const AnchoredPoint point{viewpoint.centre, viewpoint.cam_from_world.transpose() * *bearing};
  return std::ranges::any_of(leaders_, [&](const CameraTracker* leader) {
    const auto there = leader->eye.pixel_of(point);
    return there && leader->eye.lens->contains(there->cast<double>());
  });
}

double KeyframeBuilder::uncovered_share(const CameraTracker& camera) const {
  constexpr int kSide = 8;
  const Vec2f cell = Vec2f(camera.eye.lens->width(), camera.eye.lens->height()) / kSide;
  int usable = 0;
  int uncovered = 0;
  for (int i = 0; i < kSide * kSide; ++i) {
    const Vec2f pixel = (Vec2f(i % kSide, i / kSide).array() + 0.5F) * cell.array();
    usable += camera.eye.lens->unproject(pixel.cast<double>()) ? 1 : 0;
    uncovered += is_covered(camera, pixel) ? 0 : 1;
  }
  return static_cast<double>(uncovered) / std::max(1, usable);
}

void KeyframeBuilder::match_other_cameras(CameraTracker& camera) {
  std::unordered_set<LandmarkId> own;
  for (const Track& track : camera.tracks) own.insert(track.landmark->id);
  std::vector<std::pair<LiveLandmark*, Source>> candidates;
  for (const auto& [id, source] : followed_) {
    if (source.camera == &camera || own.contains(id)) continue;
    LiveLandmark& landmark = context_.window.landmarks().at(id);
    const auto pixel = camera.eye.pixel_of(landmark.point);
    if (pixel && camera.eye.lens->contains(pixel->cast<double>(), -0.1 * camera.eye.lens->width())) candidates.emplace_back(&landmark, source);
  }
  const double scale_sigma = std::min(context_.window.scale_sigma(), 2.0);
  const auto finds = search_all(candidates, [&](const auto& candidate) {
    const auto& [landmark, source] = candidate;
    const CameraTracker& other = *source.camera;
    const auto appearance = other.eye.capture(landmark->point, other.image(), other.base_level(), source.pixel);
    return appearance ? search_along_ray(camera, *landmark, *appearance, scale_sigma, context_.noise) : std::nullopt;
  });
  for (std::size_t i = 0; i < finds.size(); ++i) {
    if (!finds[i]) continue;
    LiveLandmark& landmark = *candidates[i].first;
    camera.tracks.push_back(finds[i]->track);
    camera.tracks.back().landmark = &landmark;
    if (landmark.has_distance(0.5)) continue;
    landmark.point.inverse_distance = finds[i]->distance.inverse_distance;
    landmark.inverse_distance_sigma = finds[i]->distance.sigma;
    stereo_count_ += landmark.has_distance(0.2) ? 1 : 0;
  }
}

void KeyframeBuilder::find_lost(CameraTracker& camera, Spacing& spacing) {
  std::vector<LiveLandmark*> candidates;
  for (auto& [id, landmark] : context_.window.landmarks()) {
    if (!landmark.confirmed || landmark.mistrusted || landmark.failed_searches >= TUNE(SEARCHES, kMaxSearches)) continue;
    if (!landmark.has_distance(0.3) || followed_.contains(id)) continue;
    const auto expected = expected_placement(camera, landmark.point, landmark.appearance);
    if (expected && spacing.is_clear(expected->pixel, 0.3F)) candidates.push_back(&landmark);
  }
  const auto finds = search_all(candidates, [&](const LiveLandmark* landmark) {
    return search_along_ray(camera, *landmark, landmark->appearance, 0, context_.noise);
  });
  for (std::size_t i = 0; i < finds.size(); ++i) {
    candidates[i]->failed_searches = finds[i] ? 0 : candidates[i]->failed_searches + 1;
    if (!finds[i] || !spacing.is_clear(pixel_of(finds[i]->track), 0.3F)) continue;
    camera.tracks.push_back(finds[i]->track);
    camera.tracks.back().landmark = candidates[i];
    spacing.add(pixel_of(finds[i]->track));
  }
}

void KeyframeBuilder::find_known(CameraTracker& camera, Spacing& spacing) {
  // Known landmarks keep their distance from each other only, and then displace the odometry's own.
  Spacing known = spacing.emptied();
  for (const Track& track : camera.tracks) {
    if (track.landmark->borrowed) known.add(pixel_of(track));
  }
  std::vector<const Landmark*> candidates;
  Spacing tried = known;
  for (const Landmark& landmark : context_.known) {
    if (context_.window.landmarks().contains(landmark.id)) continue;
    const auto expected = expected_placement(camera, landmark.point, landmark.appearance);
    if (!expected || !known.is_clear(expected->pixel, 0.5F) || !tried.is_clear(expected->pixel, 0.2F)) continue;
    tried.add(expected->pixel);
    candidates.push_back(&landmark);
  }
  const auto finds = search_all(candidates, [&](const Landmark* landmark) { return search_around(camera, *landmark); });
  std::vector<Track> found;
  const Viewpoint& viewpoint = camera.eye.viewpoint;
  for (std::size_t i = 0; i < finds.size(); ++i) {
    if (!finds[i] || !known.is_clear(pixel_of(*finds[i]), 0.5F)) continue;
    const auto bearing = camera.eye.lens->unproject(pixel_of(*finds[i]).cast<double>());
    if (!bearing) continue;
    // It is put where it is seen, with a loose distance, so that drift or a wrong match cannot strain the window.
    Landmark landmark = *candidates[i];
    const double shrink = 1 / landmark.point.seen_from(viewpoint.centre).norm();
    landmark.point = {viewpoint.centre, viewpoint.cam_from_world.transpose() * *bearing, shrink * landmark.point.inverse_distance};
    landmark.inverse_distance_sigma = std::hypot(TUNE(KNOWNSIG, 0.2) * landmark.point.inverse_distance, shrink * landmark.inverse_distance_sigma);
    landmark.appearance.direction_from_patch *= static_cast<float>(shrink);
    landmark.borrowed = true;
    found.push_back({&context_.window.add(landmark), landmark.appearance, finds[i]->alignment});
    found.back().landmark->confirmed = true;
    known.add(pixel_of(found.back()));
    spacing.add(pixel_of(found.back()));
  }
  std::erase_if(camera.tracks, [&](const Track& track) {
    const bool displaced = !track.landmark->borrowed && !known.is_clear(pixel_of(track), TUNEF(DISPLACE, 0.2));
    if (displaced) track.landmark->failed_searches = 100;
    return displaced;
  });
  camera.tracks.insert(camera.tracks.end(), found.begin(), found.end());
}

void KeyframeBuilder::add_corners(CameraTracker& camera, std::span<const Corner> corners, Spacing& spacing) {
  const Viewpoint& viewpoint = camera.eye.viewpoint;
  std::vector<std::pair<Vec2f, double>> neighbours;
  for (const Track& track : camera.tracks) {
    if (track.landmark->has_distance(0.5)) neighbours.emplace_back(pixel_of(track), track.landmark->point.inverse_distance_from(viewpoint.centre));
  }
  // Where much of the image is blank, the rest has to hold its tracks closer together.
  for (const auto& [share, goal] : {std::pair(1.0F, TUNE(GOAL1, 1.0) * track_goal_), std::pair(0.55F, TUNE(GOAL2, 0.8) * track_goal_)}) {
    for (const Corner& corner : corners) {
      if (static_cast<double>(camera.tracks.size()) >= goal || corner.strength < TUNEF(STRENGTH, 3)) break;
      if (!spacing.is_clear(corner.pixel, share) || is_covered(camera, corner.pixel)) continue;
      const Vec3 bearing = *camera.eye.lens->unproject(corner.pixel.cast<double>());
      const auto nearest = std::ranges::min_element(neighbours, {}, [&](const auto& other) { return (other.first - corner.pixel).squaredNorm(); });
      const double guess = nearest == neighbours.end() ? context_.typical_inverse_distance : nearest->second;
      LiveLandmark& landmark = context_.window.add({.id = context_.next_landmark_id++,
                               .point = {viewpoint.centre, viewpoint.cam_from_world.transpose() * bearing, guess},
                               .inverse_distance_sigma = TUNE(BIRTH, 1) * (guess + context_.typical_inverse_distance),
                               .rgb = camera.colour_at(corner.pixel)});
      camera.tracks.push_back(*camera.start(landmark, corner.pixel));
      landmark.appearance = camera.tracks.back().appearance;
      spacing.add(corner.pixel);
    }
  }
}

void KeyframeBuilder::record(int view, const Image& image, std::span<const Corner> corners) {
  const CameraTracker& camera = context_.cameras[image.camera];
  const Lens& lens = *camera.eye.lens;
  const SE3& rig_from_cam = keyframe_.views[view].rig_from_cam;
  const Similarity metres_from_units{SE3(), 1 / keyframe_.units_per_m};
  const SE3 motion = metres_from_units * (keyframe_.motion_until(image.depth_time_ns).inverse() * keyframe_.motion_until(image.time_ns));
  const DepthLookup depth(image.depth_m ? image.depth_m() : cv::Mat(), lens, rig_from_cam.inverse() * motion * rig_from_cam);

  std::vector<Descriptor> descriptors(camera.tracks.size());
  if (context_.describe && !corners.empty()) {
    std::vector<Vec2f> pixels;
    std::ranges::transform(camera.tracks, std::back_inserter(pixels), pixel_of);
    descriptors = describe(camera.image(), camera.base_level(), pixels);
    keyframe_.views[view].place = describe_place(camera.image(), camera.base_level(), corners);
  }
  for (std::size_t i = 0; i < camera.tracks.size(); ++i) {
    const Track& track = camera.tracks[i];
    LiveLandmark& landmark = *track.landmark;
    Observation observation = camera.observe(landmark.id, track.alignment, context_.noise);
    observation.inverse_range_per_m = depth.inverse_range_per_m(observation.pixel);
    landmark.last_seen = keyframe_.id;
    const auto ray = ray_of(observation, lens);
    if (!ray) continue;
    if (ray->inverse_range > 0 && landmark.sightings == 0) {
      landmark.point.inverse_distance = ray->inverse_range / keyframe_.units_per_m;
      landmark.inverse_distance_sigma = 1 / (ray->inverse_range_weight * keyframe_.units_per_m);
      ++depth_count_;
    }
    ++landmark.sightings;
    keyframe_.sightings.push_back({view, &landmark, observation, *ray, descriptors[i]});
    followed_.try_emplace(landmark.id, Source{&camera, observation.pixel});
  }
}

}  // namespace anyrig
