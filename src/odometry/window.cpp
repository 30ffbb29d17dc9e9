#include "odometry/window.hpp"

#include <algorithm>
#include <cmath>

#include "odometry/window_bundle.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kWindowSize = 7;
constexpr std::size_t kSubmapSize = 6;

Keyframe plain_keyframe(const LiveKeyframe& live) {
  Keyframe keyframe = static_cast<const Keyframe&>(live);
  for (const Sighting& sighting : live.sightings) {
    View& view = keyframe.views[sighting.view];
    view.observations.push_back(sighting.observation);
    if (view.place) view.descriptors.push_back(sighting.descriptor);
  }
  return keyframe;
}

// Any unit would do, but a rig's first guess should be about right.
double first_inverse_distance(const Rig& rig) {
  constexpr double kScenePerRigSize = 25;
  return rig_size_m(rig) > 0 ? 1 / (kScenePerRigSize * rig_size_m(rig)) : 0.5;
}

}  // namespace

double rig_size_m(const Rig& rig) {
  double size_m = 0;
  for (const Camera& camera : rig) size_m = std::max(size_m, camera.rig_from_cam.translation().norm());
  return size_m;
}

Window::Window(const Rig& rig, Numbering& numbering)
    : rig_(rig),
      numbering_(numbering),
      submap_{.piece = numbering.piece++},
      typical_inverse_distance_(first_inverse_distance(rig)) {}

LiveKeyframe& Window::add(const Frame& frame) {
  LiveKeyframe& keyframe = keyframes_.emplace_back(LiveKeyframe{{frame, numbering_.keyframe++}});
  keyframe.scale_sigma = scale_sigma();
  return keyframe;
}

LiveLandmark& Window::add(const Landmark& landmark) {
  const PointPrior prior = distance_prior(landmark.point, landmark.inverse_distance_sigma);
  return landmarks_
      .try_emplace(landmarks_.end(), landmark.id, LiveLandmark{landmark, prior, newest().id, newest().id})
      ->second;
}

void Window::note_errors(double relative_size) {
  noise_ = std::clamp(noise_ * std::pow(relative_size, 0.3), 0.5, 6.0);
}

void Window::set_scale_source(ScaleSource source, bool learn_unit) {
  submap_.scale_source = source;
  units_per_m_sigma_ = learn_unit ? std::optional(2.0) : std::nullopt;
  newest().scale_sigma = scale_sigma();
}

double Window::scale_sigma() const {
  if (submap_.scale_source == ScaleSource::kUnobservable) return std::numeric_limits<double>::infinity();
  return units_per_m_sigma_.value_or(0) / newest().units_per_m;
}

void Window::note_next_velocity(const Frame& frame) {
  LiveKeyframe& keyframe = newest();
  if (!keyframe.frames.empty()) return;
  const bool has_own = !keyframe.velocity.isZero(0);
  keyframe.velocity = has_own ? Vec6(0.5 * (keyframe.velocity + frame.velocity)) : frame.velocity;
}

void Window::set_linear_velocity(KeyframeId id, const Vec3& velocity) {
  for (LiveKeyframe& keyframe : keyframes_) {
    if (keyframe.id >= id) keyframe.velocity.head<3>() = velocity;
  }
}

void Window::solve_keyframes_after(KeyframeId id) {
  for (LiveKeyframe& keyframe : keyframes_) {
    if (keyframe.id <= id) continue;
    if (const auto fit = solve_again(plain_keyframe(keyframe), rig_, lookup()))
      keyframe.odom_from_rig = fit->world_from_rig;
  }
}

void Window::follow_lenses() {
  for (LiveKeyframe& keyframe : keyframes_) {
    for (Sighting& sighting : keyframe.sightings) {
      sighting.ray = ray_of(sighting.observation, rig_[keyframe.views[sighting.view].camera].lens)
                         .value_or(sighting.ray);
    }
  }
  forget_retired_rays();
}

// They were cast under another calibration. Of what they said, only the distances are kept.
void Window::forget_retired_rays() {
  for (auto& [id, landmark] : landmarks_) {
    landmark.prior = distance_prior(
        landmark.point, std::hypot(landmark.inverse_distance_sigma, 0.1 * landmark.point.inverse_distance));
  }
  anchored_ = false;
}

void Window::adjust(int max_steps) {
  if (units_per_m_sigma_) measure_unit();
  WindowBundle problem(keyframes_, anchored_);
  anyrig::adjust(problem.bundle, {.max_steps = max_steps, .min_gain = 0.01});
  problem.adopt();
  problem.drop_outliers();
}

// Retired rays would hold the cameras where the old unit put them, so this bundle has none.
void Window::measure_unit() {
  // Each keyframe is adjusted kWindowSize times but may count only once, and the unit drifts.
  const double unit = newest().units_per_m;
  const double faded = *units_per_m_sigma_ * std::sqrt(1 + 1.0 / kWindowSize);
  WindowBundle problem(keyframes_, /*anchored=*/false);
  problem.free_unit(std::min(std::hypot(faded, 0.005 * unit), 2 * std::max(1.0, unit)),
                    typical_inverse_distance_);
  anyrig::adjust(problem.bundle, {.max_steps = scale_sigma() > 0.05 ? 4 : 1, .min_gain = 0.001});
  units_per_m_sigma_ = problem.bundle.unit.sigma[0];

  const double measured = std::max(problem.bundle.units_per_m(), 0.1 * unit);
  // A change that is lost in the noise is not worth the retired rays, nor the risk of a wild value.
  if (*units_per_m_sigma_ < 0.5 * measured) {
    if (std::abs(measured - unit) > 0.02 * unit) {
      problem.adopt();
      forget_retired_rays();
    }
    for (LiveKeyframe& keyframe : keyframes_) keyframe.units_per_m = measured;
  } else {
    units_per_m_sigma_ = std::max(*units_per_m_sigma_, unit);
  }
  for (LiveKeyframe& keyframe : keyframes_) keyframe.scale_sigma = scale_sigma();
}

std::optional<Submap> Window::slide() {
  while (keyframes_.size() >= kWindowSize) retire_oldest();
  return submap_.keyframes.size() >= kSubmapSize ? take_submap() : std::nullopt;
}

bool Window::will_keep(const LiveLandmark& landmark) const {
  return landmark.last_seen + kWindowSize > newest().id + 1;
}

std::optional<Submap> Window::close() {
  while (!keyframes_.empty()) retire_oldest();
  return take_submap();
}

Submap Window::recent(int keyframe_count) const {
  Submap submap{.piece = submap_.piece, .scale_source = submap_.scale_source};
  for (auto i = std::max<std::ptrdiff_t>(0, std::ssize(keyframes_) - keyframe_count);
       i < std::ssize(keyframes_); ++i) {
    submap.keyframes.push_back(plain_keyframe(keyframes_[i]));
  }
  complete(submap);
  return submap;
}

PointLookup Window::lookup() const {
  return [this](LandmarkId id) -> std::optional<PointEstimate> {
    const auto found = landmarks_.find(id);
    if (found == landmarks_.end()) return std::nullopt;
    return PointEstimate{found->second.point, found->second.inverse_distance_sigma};
  };
}

void Window::retire_oldest() {
  LiveKeyframe& oldest = keyframes_.front();
  std::vector<Viewpoint> viewpoints;
  viewpoints.reserve(oldest.views.size());
  for (const View& view : oldest.views) viewpoints.push_back(oldest.eye(view, rig_).viewpoint);
  for (const Sighting& sighting : oldest.sightings) {
    sighting.landmark->prior += ray_prior(sighting.ray, viewpoints[sighting.view], sighting.landmark->point);
  }
  // The map takes only landmarks that were seen to stand still and have more to them than one bearing.
  std::erase_if(oldest.sightings, [](const Sighting& sighting) {
    const LiveLandmark& landmark = *sighting.landmark;
    const bool is_bearing = landmark.sightings < 2 && sighting.ray.inverse_range == 0;
    return !landmark.borrowed && (is_bearing || landmark.agreements == 0 || landmark.mistrusted);
  });
  for (LocalFrame& local : oldest.frames) {
    local.frame.odom_from_rig = oldest.odom_from_rig * local.reference_from_rig;
    if (const auto fit = oldest.provisional ? solve_again(local.frame, rig_, lookup()) : std::nullopt) {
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
  complete(submap_);
  const KeyframeId last = submap_.keyframes.back().id;
  std::erase_if(landmarks_, [&](const auto& entry) { return entry.second.last_seen <= last; });
  return std::exchange(submap_, {.piece = submap_.piece, .scale_source = submap_.scale_source});
}

void Window::complete(Submap& submap) const {
  submap.rig = rig_;
  const std::vector<LandmarkId> ids = observed_landmarks(submap.keyframes);
  submap.landmarks.reserve(ids.size());
  for (const LandmarkId id : ids) submap.landmarks.push_back(landmarks_.at(id));
}

}  // namespace anyrig
