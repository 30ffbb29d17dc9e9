#include "odometry/frame_tracker.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "geometry/statistics.hpp"
#include "odometry/step_covariance.hpp"

namespace anyrig {
namespace {

constexpr int kScouts = 80;
// In pyramid levels above the finest.
constexpr int kFullReach = 4;
constexpr int kShortReach = 2;
// In standard deviations: how wrong a prediction may be, and a pose from the scouts.
constexpr double kPredictionError = 80;
constexpr double kScoutError = 5;

}  // namespace

FrameTracker::FrameTracker(Cameras& cameras, std::span<const int> views, const Frame& previous, Frame& frame,
                           double noise, bool has_distances)
    : cameras_(cameras),
      views_(views),
      previous_(previous),
      frame_(frame),
      predicted_(frame.odom_from_rig),
      noise_(noise),
      has_distances_(has_distances) {
  for (const int view : views) {
    attempts_.reserve(attempts_.size() + cameras.of_view(view).tracks.size());
    for (const Track& track : cameras.of_view(view).tracks) attempts_.push_back({view, &track});
  }
}

std::optional<PoseFit> FrameTracker::track() {
  // New landmarks may all be on a passing lorry, so those that have proved to stand still decide, if they
  // can.
  const auto is_proven = [](const Attempt& attempt) { return attempt.track->landmark->is_proven(); };
  const auto proven = std::ranges::count_if(attempts_, is_proven);
  const bool by_proven = has_distances_ && proven >= kMinInliers;
  int voters = 0;
  for (Attempt& attempt : attempts_) voters += (attempt.votes = !by_proven || is_proven(attempt)) ? 1 : 0;

  std::optional<PoseFit> best = track_from(predicted_, has_distances_ ? std::max(1, voters / kScouts) : 1);
  // After a jolt, every track is needed as a scout, or the prediction is worse than none, or the rig has
  // swerved.
  constexpr double kGoodShare = 0.4;
  constexpr double kSwerveRad = 0.1;
  for (const SE3& guess : {predicted_, previous_.odom_from_rig, predicted_ * SE3::rotY(kSwerveRad),
                           predicted_ * SE3::rotY(-kSwerveRad)}) {
    const int support = best ? agreeing_voters() : 0;
    if (support > kGoodShare * voters && error_scale() < 2) break;
    std::vector<Attempt> earlier = attempts_;
    std::optional<PoseFit> other = track_from(guess, 1);
    if (other && agreeing_voters() > support) {
      best = std::move(other);
    } else {
      attempts_ = std::move(earlier);
    }
  }
  if (!best && by_proven) {
    for (Attempt& attempt : attempts_) attempt.votes = true;
    best = track_from(predicted_, 1);
  }
  if (best && follows_a_mover(*best)) {
    // Then the world is among what disagreed.
    for (Attempt& attempt : attempts_) attempt.votes = !agrees(attempt, kOutlierError);
    best = track_from(predicted_, 1);
    if (best && follows_a_mover(*best)) best.reset();
  }
  set_pose(best ? best->world_from_rig : predicted_);
  return best;
}

// A few scouts search widely and give a rough pose, from which the other tracks need only a short step.
std::optional<PoseFit> FrameTracker::track_from(const SE3& guess, int scout_stride) {
  for (Attempt& attempt : attempts_) attempt.followed.reset();
  set_pose(guess);
  follow(
      [&, count = 0](const Attempt& attempt) mutable { return attempt.votes && count++ % scout_stride == 0; },
      kFullReach);
  if (std::ssize(fit(kPredictionError).errors) < kMinInliers / 2) return std::nullopt;

  follow(
      [&](const Attempt& attempt) {
        const bool is_predictable =
            has_distances_ && attempt.votes && attempt.track->landmark->has_distance(0.1);
        return is_predictable && (!attempt.followed || attempt.error > 2 * kOutlierError);
      },
      0);
  follow([](const Attempt& attempt) { return !attempt.followed; }, kShortReach);
  drop_poor_matches();
  const PoseFit result = fit(kScoutError);
  return is_chance() ? std::nullopt : std::optional(result);
}

// Blur spoils all matches alike. One that is far worse than the rest is being covered by something.
void FrameTracker::drop_poor_matches() {
  std::vector<float> misfits;
  for (const Attempt& attempt : attempts_) {
    if (attempt.followed) misfits.push_back(1 - attempt.followed->alignment.correlation);
  }
  if (misfits.empty()) return;
  const float limit = std::max(0.12F, 5 * median(std::move(misfits)));
  for (Attempt& attempt : attempts_) {
    if (attempt.followed && 1 - attempt.followed->alignment.correlation > limit) attempt.followed.reset();
  }
}

bool FrameTracker::agrees(const Attempt& attempt, double max_error) {
  return attempt.followed && attempt.error < max_error;
}

template <typename Choice>
FrameTracker::Tally FrameTracker::tally(const Choice& chosen) const {
  const double limit = max_error();
  Tally tally;
  for (const Attempt& attempt : attempts_) {
    if (chosen(attempt)) tally = {tally.tried + 1, tally.agreeing + (agrees(attempt, limit) ? 1 : 0)};
  }
  return tally;
}

int FrameTracker::agreeing_voters() const {
  return static_cast<int>(std::ranges::count_if(
      attempts_, [](const Attempt& attempt) { return attempt.votes && agrees(attempt, kOutlierError); }));
}

// Among hundreds of tracks some always find a match, even in an image of another place.
bool FrameTracker::is_chance() const {
  const auto keeps_a_share = [&](int view) {
    return tally([&](const Attempt& attempt) { return attempt.votes && attempt.view == view; }).reaches(0.2);
  };
  return agreeing_voters() < kMinInliers || std::ranges::none_of(views_, keeps_a_share);
}

// If mainly new landmarks support a jump, then it is probably they that move.
bool FrameTracker::follows_a_mover(const PoseFit& fit) const {
  constexpr double kJumpChi2 = 400;
  const Vec6 jump = (predicted_.inverse() * fit.world_from_rig).log();
  if (!has_distances_ || jump.dot(fit.information * jump) < kJumpChi2) return false;
  const Tally tested = tally([](const Attempt& attempt) { return attempt.track->landmark->agreements > 0; });
  return tested.tried > 0 && (tested.agreeing < kMinInliers || !tested.reaches(0.3));
}

template <typename Choice>
void FrameTracker::follow(Choice chosen, int reach) {
  std::vector<Eye> eyes;
  eyes.reserve(frame_.views.size());
  for (const View& view : frame_.views) eyes.push_back(frame_.eye(view, cameras_.rig()));
  std::vector<Attempt*> work;
  for (Attempt& attempt : attempts_) {
    if (chosen(attempt)) work.push_back(&attempt);
  }
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, work.size(), 16), [&](const auto& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i)
      follow_one(*work[i], eyes[work[i]->view], reach);
  });
}

void FrameTracker::follow_one(Attempt& attempt, const Eye& eye, int reach) const {
  const CameraTracker& camera = cameras_.of_view(attempt.view);
  const LiveLandmark& landmark = *attempt.track->landmark;
  attempt.error = 0;
  attempt.followed = camera.follow(*attempt.track, eye, reach);
  const auto ray = attempt.followed
                       ? ray_of(camera.observe(landmark.id, attempt.followed->alignment, noise_), *eye.lens)
                       : std::nullopt;
  if (!ray) {
    attempt.followed.reset();
  } else if (has_distances_) {
    attempt.constraint = {attempt.view, *ray, landmark.point, landmark.inverse_distance_sigma};
  } else {
    // A point at infinity, where the last image showed it, gives the rotation alone.
    const Vec3 direction = camera.eye.direction_of(attempt.track->pixel()).value_or(landmark.point.direction);
    attempt.constraint = {attempt.view, *ray, {camera.eye.viewpoint.centre, direction}};
  }
}

PoseFit FrameTracker::fit(double initial_error) {
  std::vector<Attempt*> members;
  std::vector<PoseConstraint> constraints;
  constraints.reserve(attempts_.size());
  for (Attempt& attempt : attempts_) {
    if (!attempt.followed) continue;
    members.push_back(&attempt);
    constraints.emplace_back(attempt.constraint).votes = attempt.votes;
  }
  // Images taken off the frame's time are placed by the velocity, which in turn depends on the pose.
  const bool simultaneous =
      std::ranges::all_of(views_, [&](int view) { return frame_.views[view].time_ns == frame_.time_ns; });
  PoseFit result;
  for (int pass = 0; pass < (simultaneous ? 1 : 2); ++pass) {
    result = fit_pose(constraints, frame_.rig_from_views(), frame_.odom_from_rig, initial_error);
    set_pose(result.world_from_rig);
  }
  if (!has_distances_) std::ranges::fill(result.errors, 0);
  for (std::size_t i = 0; i < members.size(); ++i) members[i]->error = result.errors[i];
  return result;
}

void FrameTracker::set_pose(const SE3& odom_from_rig) {
  frame_.odom_from_rig = odom_from_rig;
  frame_.velocity = (previous_.odom_from_rig.inverse() * odom_from_rig).log() /
                    to_seconds(frame_.time_ns - previous_.time_ns);
}

// Blur and a rolling shutter make some frames noisier than the last few, but never without bound.
double FrameTracker::error_scale() const {
  std::vector<float> errors;
  for (const Attempt& attempt : attempts_) {
    if (attempt.followed && attempt.votes) errors.push_back(attempt.error);
  }
  return errors.empty() ? 1 : std::clamp(median(std::move(errors)) / kMedianError, 0.5, 2.5);
}

double FrameTracker::max_error() const { return kOutlierError * std::max(1.0, error_scale()); }

void FrameTracker::commit() {
  const double max_error = this->max_error();
  auto attempt = attempts_.begin();
  for (const int view : views_) {
    std::vector<Track> tracks = std::move(cameras_.of_view(view).tracks);
    std::size_t kept = 0;
    for (Track& track : tracks) {
      const Attempt& outcome = *attempt++;
      if (!outcome.followed) continue;
      if (outcome.error >= max_error) {
        track.landmark->searches_left = 0;
        continue;
      }
      ++track.landmark->agreements;
      track.alignment = outcome.followed->alignment;
      track.stale_frames = outcome.followed->stale ? track.stale_frames + 1 : 0;
      tracks[kept++] = track;
    }
    tracks.resize(kept);
    cameras_.advance(view, std::move(tracks));
  }
  cameras_.look_from(frame_);
}

}  // namespace anyrig
