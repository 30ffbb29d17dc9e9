#include "odometry/window.hpp"

#include <algorithm>
#include "geometry/tune.hpp"

namespace anyrig {
namespace {

#define kWindowSize static_cast<std::size_t>(TUNE(WINDOW, 7))
constexpr std::size_t kSubmapSize = 6;

// What only one keyframe has seen cannot move it.
bool is_informative(const LiveLandmark& landmark) { return landmark.last_seen > landmark.first_seen; }

Keyframe plain_keyframe(const LiveKeyframe& live) {
  Keyframe keyframe = live;  // NOLINT(cppcoreguidelines-slicing)
  for (const Sighting& sighting : live.sightings) {
    View& view = keyframe.views[sighting.view];
    view.observations.push_back(sighting.observation);
    if (view.place) view.descriptors.push_back(sighting.descriptor);
  }
  return keyframe;
}

}  // namespace

PointLookup Window::lookup() const {
  return [this](LandmarkId id) -> std::optional<PointEstimate> {
    const auto found = landmarks_.find(id);
    if (found == landmarks_.end()) return std::nullopt;
    return PointEstimate{found->second.point, found->second.inverse_distance_sigma};
  };
}

LiveLandmark& Window::add(const Landmark& landmark) {
  const LiveLandmark live{landmark, distance_prior(landmark.point, landmark.inverse_distance_sigma), keyframes_.back().id, keyframes_.back().id};
  return landmarks_.emplace(landmark.id, live).first->second;
}

void Window::set_scale_source(ScaleSource source) {
  submap_.scale_source = source;
  units_per_m_sigma_ = source == ScaleSource::kRigMotion ? std::optional(2.0) : std::nullopt;
}

double Window::scale_sigma() const {
  if (scale_source() == ScaleSource::kUnobservable) return std::numeric_limits<double>::infinity();
  return units_per_m_sigma_.value_or(0) / keyframes_.back().units_per_m;
}

void Window::solve_keyframes_after(KeyframeId id, const Vec6& velocity) {
  for (LiveKeyframe& keyframe : keyframes_) {
    if (keyframe.id >= id) keyframe.velocity.head<3>() = velocity.head<3>();
    if (keyframe.id <= id) continue;
    if (const auto fit = solve_again(plain_keyframe(keyframe), rig_, lookup())) keyframe.odom_from_rig = fit->world_from_rig;
  }
}

void Window::adjust(int max_steps) {
  Bundle bundle;
  bundle.prior_units_per_m = keyframes_.back().units_per_m;
  if (units_per_m_sigma_) {
    // Each keyframe is adjusted kWindowSize times but may count only once, and the unit drifts.
    const double fading = 1 + 1.0 / kWindowSize;
    const double unit = bundle.prior_units_per_m;
    bundle.unit.prior_sigma[0] = std::min(2 * std::max(1.0, unit), std::hypot(*units_per_m_sigma_ * std::sqrt(fading), 0.005 * unit));
  }
  std::vector<LiveLandmark*> landmarks;
  for (auto& [id, landmark] : landmarks_) landmark.point_index = -1;
  for (const LiveKeyframe& keyframe : keyframes_) {
    const int pose = static_cast<int>(bundle.poses.size());
    const int first_view = static_cast<int>(bundle.views.size());
    bundle.poses.push_back({keyframe.odom_from_rig, pose == 0 && !anchored_});
    for (const View& view : keyframe.views) bundle.views.push_back(keyframe.bundle_view(pose, view));
    for (const Sighting& sighting : keyframe.sightings) {
      LiveLandmark& landmark = *sighting.landmark;
      if (!is_informative(landmark)) continue;
      if (landmark.point_index < 0) {
        landmark.point_index = static_cast<int>(landmarks.size());
        landmarks.push_back(&landmark);
        bundle.points.push_back({landmark.point, &landmark.prior});
      }
      bundle.measurements.push_back({first_view + sighting.view, landmark.point_index, sighting.ray});
    }
  }

  anyrig::adjust(bundle, {.max_steps = max_steps, .min_gain = TUNE(WGAIN, 0.01)});

  constexpr double kMinUnitsPerMetre = 0.01;
  if (units_per_m_sigma_) units_per_m_sigma_ = bundle.unit.sigma[0];
  for (std::size_t i = 0; i < landmarks.size(); ++i) {
    LiveLandmark& landmark = *landmarks[i];
    landmark.point = bundle.points[i].point;
    landmark.inverse_distance_sigma = bundle.points[i].inverse_distance_sigma;
    landmark.mistrusted |= landmark.point.inverse_distance < -kOutlierError * landmark.inverse_distance_sigma;
  }
  auto pose = bundle.poses.begin();
  auto measurement = bundle.measurements.begin();
  for (LiveKeyframe& keyframe : keyframes_) {
    keyframe.odom_from_rig = pose++->world_from_rig;
    keyframe.units_per_m = std::max(bundle.units_per_m(), kMinUnitsPerMetre);
    for (Sighting& sighting : keyframe.sightings) {
      if (!is_informative(*sighting.landmark) || measurement++->error < kOutlierError) continue;
      --sighting.landmark->sightings;
      sighting.landmark = nullptr;
    }
    std::erase_if(keyframe.sightings, [](const Sighting& sighting) { return sighting.landmark == nullptr; });
  }
  for (LiveKeyframe& keyframe : keyframes_) keyframe.scale_sigma = scale_sigma();
}

std::optional<Submap> Window::slide() {
  while (keyframes_.size() >= kWindowSize) retire_oldest();
  return submap_.keyframes.size() >= kSubmapSize ? take_submap() : std::nullopt;
}

std::optional<Submap> Window::close() {
  while (!keyframes_.empty()) retire_oldest();
  return take_submap();
}

Submap Window::recent(int keyframe_count) const {
  Submap submap{rig_, submap_.piece, submap_.scale_source};
  for (auto i = std::max<std::ptrdiff_t>(0, std::ssize(keyframes_) - keyframe_count); i < std::ssize(keyframes_); ++i) {
    submap.keyframes.push_back(plain_keyframe(keyframes_[i]));
  }
  add_landmarks_to(submap);
  return submap;
}

void Window::retire_oldest() {
  LiveKeyframe& oldest = keyframes_.front();
  std::vector<Viewpoint> viewpoints;
  for (const View& view : oldest.views) viewpoints.push_back(oldest.eye(view, rig_).viewpoint);
  for (const Sighting& sighting : oldest.sightings) {
    sighting.landmark->prior += ray_prior(sighting.ray, viewpoints[sighting.view], sighting.landmark->point);
  }
  // One sighting says nothing about the map, unless it has a depth.
  std::erase_if(oldest.sightings, [](const Sighting& sighting) {
    const LiveLandmark& landmark = *sighting.landmark;
    return !landmark.borrowed && (landmark.sightings < 2 || !landmark.confirmed || landmark.mistrusted);
  });
  for (LocalFrame& local : oldest.frames) {
    local.frame.odom_from_rig = oldest.odom_from_rig * local.reference_from_rig;
    if (const auto fit = oldest.provisional || TUNE(RESOLVE, 0) > 0 ? solve_again(local.frame, rig_, lookup()) : std::nullopt) {
      local.frame.odom_from_rig = fit->world_from_rig;
      local.reference_from_rig = oldest.odom_from_rig.inverse() * fit->world_from_rig;
    }
    submap_.frames.push_back(std::move(local));
  }
  submap_.keyframes.push_back(plain_keyframe(oldest));
  keyframes_.pop_front();
  anchored_ = true;
}

std::optional<Submap> Window::take_submap() {
  if (submap_.keyframes.empty()) return std::nullopt;
  add_landmarks_to(submap_);
  const KeyframeId newest = submap_.keyframes.back().id;
  std::erase_if(landmarks_, [&](const auto& entry) { return entry.second.last_seen <= newest; });
  return std::exchange(submap_, {rig_, submap_.piece, submap_.scale_source});
}

void Window::add_landmarks_to(Submap& submap) const {
  const std::vector<LandmarkId> ids = observed_landmarks(submap.keyframes);
  submap.landmarks.reserve(ids.size());
  for (const LandmarkId id : ids) submap.landmarks.push_back(landmarks_.at(id));
}

}  // namespace anyrig
