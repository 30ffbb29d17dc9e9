#include "odometry/frame_tracker.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "geometry/statistics.hpp"
#include "geometry/tune.hpp"

namespace anyrig {
namespace {

constexpr int kScouts = 80;
constexpr int kFullReach = 4;
constexpr double kMedianError = 1.177;  // of a two-dimensional standard normal

// Without distances only the rotation since the last frame can be found.
AnchoredPoint at_infinity(const CameraTracker& camera, const Track& track) {
  const Viewpoint& viewpoint = camera.eye.viewpoint;
  const auto bearing = camera.eye.lens->unproject(track.alignment.placement.pixel.cast<double>());
  return {viewpoint.centre, viewpoint.cam_from_world.transpose() * bearing.value_or(Vec3::UnitZ())};
}

}  // namespace

FrameTracker::FrameTracker(const Rig& rig, std::span<CameraTracker> cameras, const Frame& previous, Frame& frame,
                           std::span<const int> views, double noise, bool has_distances)
    : rig_(rig), cameras_(cameras), previous_(previous), frame_(frame), views_(views), noise_(noise), has_distances_(has_distances) {
  for (const int view : views) {
    for (const Track& track : cameras[frame.views[view].camera].tracks) attempts_.push_back({view, &track});
  }
}

std::optional<PoseFit> FrameTracker::track() {
  const SE3 predicted = frame_.odom_from_rig;
  const int stride = std::max(1, static_cast<int>(attempts_.size()) / kScouts);
  const auto support = [](const std::optional<PoseFit>& fit) { return fit ? fit->count_within(kOutlierError) : 0; };
  std::optional<PoseFit> best = track_from(predicted, stride);
  // After a jolt, every track is needed as a scout, or the prediction is worse than none.
  for (const SE3& guess : {predicted, previous_.odom_from_rig}) {
    if (support(best) > TUNE(GOOD, 0.4) * static_cast<double>(attempts_.size())) break;
    std::vector<Attempt> earlier = attempts_;
    std::optional<PoseFit> other = track_from(guess, 1);
    if (support(other) > support(best)) {
      best = std::move(other);
    } else {
      attempts_ = std::move(earlier);
    }
  }
  set_pose(best ? best->world_from_rig : predicted);
  return best;
}

// A few scouts search widely and give a rough pose, from which the other tracks need only a short step.
std::optional<PoseFit> FrameTracker::track_from(const SE3& guess, int scout_stride) {
  for (Attempt& attempt : attempts_) attempt.followed.reset();
  set_pose(guess);
  follow([&](const Attempt& attempt) { return !has_distances_ || (&attempt - attempts_.data()) % scout_stride == 0; }, kFullReach);

  // New landmarks may all be on a passing lorry, so those that have proved to stand still go first.
  const auto proven = [](const Attempt& attempt) { return attempt.followed && attempt.track->landmark->confirmed; };
  const bool enough_proven = std::ranges::count_if(attempts_, proven) >= kMinInliers;
  const PoseFit rough = fit([&](const Attempt& attempt) { return !enough_proven || proven(attempt); }, TUNE(ROUGH, 80));
  if (std::ssize(rough.errors) < kMinInliers / 2) return std::nullopt;

  const auto open = [&](const Attempt& attempt) { return !attempt.followed || (has_distances_ && attempt.error > 2 * kOutlierError); };
  const auto all = [](const Attempt&) { return true; };
  if (TUNE(DIRECT, 1) > 0) follow([&](const Attempt& attempt) { return open(attempt) && attempt.track->landmark->has_distance(0.1); }, 0);
  follow([](const Attempt& attempt) { return !attempt.followed; }, static_cast<int>(TUNE(REACH, 2)));
  PoseFit result = fit(all, TUNE(FINE, 5));
  if (!has_distances_) {
    for (Attempt& attempt : attempts_) attempt.error = 0;
    std::ranges::fill(result.errors, 0);
  }
  if (result.count_within(kOutlierError * error_scale()) < kMinInliers) return std::nullopt;
  return result;
}

template <typename Choice>
void FrameTracker::follow(const Choice& chosen, int reach) {
  std::vector<Eye> eyes;
  for (const View& view : frame_.views) eyes.push_back(frame_.eye(view, rig_));
  std::vector<Attempt*> work;
  for (Attempt& attempt : attempts_) {
    if (chosen(attempt)) work.push_back(&attempt);
  }
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, work.size(), 32), [&](const auto& range) {
    for (Attempt* const attempt : std::span(work).subspan(range.begin(), range.size())) {
      const CameraTracker& camera = cameras_[frame_.views[attempt->view].camera];
      const Eye& eye = eyes[attempt->view];
      attempt->followed = camera.follow(*attempt->track, eye, reach);
      const LiveLandmark& landmark = *attempt->track->landmark;
      const auto ray = attempt->followed ? ray_of(camera.observe(landmark.id, attempt->followed->alignment, noise_), *eye.lens) : std::nullopt;
      if (ray) attempt->constraint = {attempt->view, *ray, landmark.point, landmark.inverse_distance_sigma};
      if (ray && !has_distances_) attempt->constraint = {attempt->view, *ray, at_infinity(camera, *attempt->track)};
      if (!ray) attempt->followed.reset();
      attempt->error = 0;
    }
  });
}

template <typename Choice>
PoseFit FrameTracker::fit(const Choice& chosen, double initial_error) {
  std::vector<Attempt*> members;
  std::vector<PoseConstraint> constraints;
  for (Attempt& attempt : attempts_) {
    if (!attempt.followed || !chosen(attempt)) continue;
    members.push_back(&attempt);
    constraints.push_back(attempt.constraint);
  }
  // Images taken off the frame's time are placed by the velocity, which in turn depends on the pose.
  const bool simultaneous = std::ranges::all_of(views_, [&](int view) { return frame_.views[view].time_ns == frame_.time_ns; });
  PoseFit result;
  for (int pass = 0; pass < (simultaneous ? 1 : 2); ++pass) {
    result = fit_pose(constraints, frame_.rig_from_views(), frame_.odom_from_rig, initial_error);
    set_pose(result.world_from_rig);
  }
  for (std::size_t i = 0; i < members.size(); ++i) members[i]->error = result.errors[i];
  return result;
}

void FrameTracker::set_pose(const SE3& odom_from_rig) {
  frame_.odom_from_rig = odom_from_rig;
  frame_.velocity = (previous_.odom_from_rig.inverse() * odom_from_rig).log() / to_seconds(frame_.time_ns - previous_.time_ns);
}

// Blur and a rolling shutter make some frames noisier than the last few, but never without bound.
double FrameTracker::error_scale() const {
  std::vector<float> errors;
  for (const Attempt& attempt : attempts_) {
    if (attempt.followed && attempt.track->landmark->confirmed) errors.push_back(attempt.error);
  }
  return errors.empty() ? 1 : std::clamp(median(std::move(errors)) / kMedianError, 0.5, 2.5);
}

double FrameTracker::commit() {
  const double scale = error_scale();
  for (const int index : views_) {
    View& view = frame_.views[index];
    CameraTracker& camera = cameras_[view.camera];
    std::vector<Track> kept;
    kept.reserve(camera.tracks.size());
    for (const Attempt& attempt : attempts_) {
      if (attempt.view != index || !attempt.followed) continue;
      LiveLandmark& landmark = *attempt.track->landmark;
      if (attempt.error < TUNE(OUT, 5) * std::max(1.0, scale)) {
        landmark.confirmed = true;
        kept.push_back(*attempt.followed);
      } else {
        landmark.failed_searches = 100;
      }
    }
    camera.advance(std::move(kept));
    camera.eye = frame_.eye(view, rig_);
  }
  return scale;
}

}  // namespace anyrig
