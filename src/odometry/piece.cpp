#include "odometry/piece.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "geometry/statistics.hpp"
#include "odometry/bootstrap.hpp"
#include "odometry/frame_tracker.hpp"
#include "odometry/keyframe_builder.hpp"
#include "odometry/step_covariance.hpp"

namespace anyrig {
namespace {

// Each keyframe is adjusted again with every later one of the window, so a step each time is enough.
constexpr int kRoutineSteps = 1;
constexpr int kBootstrapSteps = 15;

bool fire_together(const Frame& frame) {
  constexpr TimeNs kToleranceNs = 2'000'000;
  return std::ranges::all_of(
      frame.views, [&](const View& view) { return std::abs(view.time_ns - frame.time_ns) < kToleranceNs; });
}

UnitState unit_state_of(const Window& window) {
  if (window.scale_sigma() == 0) return UnitState::kMeasured;
  return window.is_young() ? UnitState::kYoung : UnitState::kSettled;
}

ScaleSource scale_source_of(const DistanceCounts& counts, const Rig& rig) {
  if (counts.by_depth >= kMinTracks) return ScaleSource::kDepth;
  if (counts.by_stereo >= kMinTracks) return ScaleSource::kStereo;
  return rig_size_m(rig) > 0 ? ScaleSource::kRigMotion : ScaleSource::kUnobservable;
}

}  // namespace

Piece::Piece(Cameras& cameras, Numbering& numbering, bool describe_keyframes, std::vector<Submap>& submaps)
    : cameras_(cameras),
      window_(cameras.rig(), numbering),
      describe_keyframes_(describe_keyframes),
      submaps_(submaps) {}

Estimate Piece::start(Frame frame) {
  return conclude(frame, {.is_keyframe = true, .mounts = add_keyframe(frame, 0)});
}

std::optional<Estimate> Piece::track(Frame frame) {
  if (frame.time_ns <= previous_.time_ns) return std::nullopt;
  predict(frame);
  const std::vector<int> leaders = cameras_.load_leaders();
  std::optional<PoseFit> fit = follow_tracks(frame, leaders);
  const bool leaders_failed = !fit && !leaders.empty();
  if (!fit && std::ssize(leaders) < cameras_.view_count()) fit = follow_tracks(frame, cameras_.load_all());
  if (!fit) return std::nullopt;

  const Bootstrap attempt = has_distances_ ? Bootstrap::kNotYet : bootstrap(cameras_, window_, frame);
  if (attempt == Bootstrap::kHopeless) {
    for (CameraTracker& camera : cameras_.all()) camera.tracks.clear();
    previous_ = frame;
    return std::nullopt;
  }
  const bool bootstrapped = attempt == Bootstrap::kDone;
  has_distances_ |= bootstrapped;
  has_unit_ |= bootstrapped;  // before add_keyframe() asks
  window_.note_next_velocity(frame);
  const UnitState unit = unit_state_of(window_);
  Estimate estimate{.is_keyframe = bootstrapped || leaders_failed || needs_keyframe(frame)};
  if (estimate.is_keyframe) {
    estimate.mounts =
        add_keyframe(frame, bootstrapped || window_.is_young() ? kBootstrapSteps : kRoutineSteps);
  } else {
    add_local_frame(frame);
  }
  estimate.covariance = step_covariance(previous_.odom_from_rig, *fit, frame.odom_from_rig, unit);
  return conclude(frame, std::move(estimate));
}

void Piece::close() {
  for (CameraTracker& camera : cameras_.all()) camera.tracks.clear();
  if (auto submap = window_.close()) submaps_.push_back(std::move(*submap));
}

void Piece::follow_lenses() {
  const SE3 newest_from_previous = window_.newest().odom_from_rig.inverse() * previous_.odom_from_rig;
  window_.follow_lenses();
  if (has_distances_) window_.adjust(kBootstrapSteps);
  previous_.odom_from_rig = window_.newest().odom_from_rig * newest_from_previous;
  cameras_.look_from(previous_);
}

void Piece::predict(Frame& frame) {
  if (!has_distances_) previous_.velocity.head<3>().setZero();
  frame.velocity = previous_.velocity;
  frame.units_per_m = previous_.units_per_m;
  frame.odom_from_rig = previous_.odom_from_rig * previous_.motion_until(frame.time_ns);
}

std::optional<PoseFit> Piece::follow_tracks(Frame& frame, const std::vector<int>& views) {
  FrameTracker tracker(cameras_, views, previous_, frame, window_.noise(), has_distances_);
  std::optional<PoseFit> fit = tracker.track();
  if (!fit) return std::nullopt;
  if (has_distances_) window_.note_errors(tracker.error_scale());
  tracker.commit();
  return fit;
}

bool Piece::needs_keyframe(const Frame& frame) {
  constexpr double kMinKeptShare = 0.85;
  constexpr double kMaxParallaxRad = 0.06;
  constexpr std::size_t kMaxFrames = 50;  // they reach the store only with their keyframe
  const LiveKeyframe& last = window_.newest();
  if (last.frames.size() >= kMaxFrames || cameras_.await_wiring_check()) return true;
  int before = 0;
  int now = 0;
  for (int view = 0; view < cameras_.view_count(); ++view) {
    if (!cameras_.has_advanced(view) || !cameras_.of_view(view).leading) continue;
    const int has = static_cast<int>(cameras_.of_view(view).tracks.size());
    int& had = most_tracks_[frame.views[view].camera];
    had = std::max(had, has);
    if (had >= kMinTracks && has < had / 2) return true;
    before += had;
    now += has;
  }
  // Anything less urgent can wait a frame for more of a baseline, or a few for all the cameras.
  if (last.frames.size() < (frame.views.size() < cameras_.rig().size() ? 3 : 1)) return false;
  const double travel = (frame.odom_from_rig.translation() - last.odom_from_rig.translation()).norm();
  return now < std::max<double>(kMinKeptShare * before, kMinTracks) ||
         travel * window_.typical_inverse_distance() > kMaxParallaxRad;
}

void Piece::add_local_frame(Frame frame) {
  for (int view = 0; view < cameras_.view_count(); ++view) {
    if (!cameras_.has_advanced(view)) continue;
    const CameraTracker& camera = cameras_.of_view(view);
    std::vector<Observation>& observations = frame.views[view].observations;
    observations.reserve(camera.tracks.size());
    for (const Track& track : camera.tracks)
      observations.push_back(camera.observe(track.landmark->id, track.alignment, window_.noise()));
  }
  LiveKeyframe& reference = window_.newest();
  reference.frames.push_back(
      {reference.id, reference.odom_from_rig.inverse() * frame.odom_from_rig, std::move(frame)});
}

std::vector<MountEstimate> Piece::add_keyframe(Frame& frame, int adjustment_steps) {
  for (const int view : cameras_.load_all()) {
    if (!cameras_.has_advanced(view)) cameras_.advance(view, {});
  }
  std::vector<MountEstimate> mounts = cameras_.measure_mounts(frame);
  cameras_.look_from(frame);
  const bool is_first = window_.keyframes().empty();
  LiveKeyframe& keyframe = window_.add(frame);
  // Until the velocity is known, only cameras that fire together can be compared.
  const DistanceCounts counts =
      fill_keyframe(cameras_, window_, {known_, has_distances_ || fire_together(frame), describe_keyframes_});
  // Depth may start late. If the piece has a unit of its own by then, it learns the metre's length in that.
  if (is_first || (counts.by_depth >= kMinTracks && std::isinf(window_.scale_sigma()))) {
    const ScaleSource source = scale_source_of(counts, cameras_.rig());
    window_.set_scale_source(source, /*learn_unit=*/has_unit_ || source == ScaleSource::kRigMotion);
  }
  has_distances_ |= counts.by_depth + counts.by_stereo >= kMinTracks;
  has_unit_ |= has_distances_;
  keyframe.provisional = !has_distances_;
  if (has_distances_ && !is_first) window_.adjust(adjustment_steps);

  frame.odom_from_rig = keyframe.odom_from_rig;
  frame.units_per_m = keyframe.units_per_m;
  cameras_.look_from(frame);
  drop_refuted_tracks();
  survey_distances();
  if (auto submap = window_.slide()) submaps_.push_back(std::move(*submap));
  return mounts;
}

void Piece::drop_refuted_tracks() {
  const LiveKeyframe& keyframe = window_.newest();
  // The sightings that survived the adjustment are in the order of their tracks.
  auto sighting = keyframe.sightings.begin();
  for (int view = 0; view < cameras_.view_count(); ++view) {
    if (!cameras_.has_advanced(view)) continue;
    std::erase_if(cameras_.of_view(view).tracks, [&](const Track& track) {
      const bool sighted = sighting != keyframe.sightings.end() && sighting->view == view &&
                           sighting->landmark == track.landmark;
      if (sighted) ++sighting;
      return !sighted || track.landmark->mistrusted;
    });
  }
  auto count = most_tracks_.begin();
  for (CameraTracker& camera : cameras_.all()) {
    // A camera that misses keyframes must let go of its landmarks before the window forgets them.
    std::erase_if(camera.tracks, [&](const Track& track) { return !window_.will_keep(*track.landmark); });
    *count++ = static_cast<int>(std::ranges::count_if(
        camera.tracks, [](const Track& track) { return track.landmark->agreements > 0; }));
  }
}

// After a long pure rotation none of the landmarks in view has a distance, and the bootstrap is needed again.
// Not so if there are hardly any proven ones: then the view is being covered, and the bootstrap would follow
// the cover.
void Piece::survey_distances() {
  std::vector<double> inverse_distances;
  int proven = 0;
  for (const CameraTracker& camera : cameras_.all()) {
    for (const Track& track : camera.tracks) {
      proven += track.landmark->is_proven() ? 1 : 0;
      if (track.landmark->has_distance(0.3))
        inverse_distances.push_back(track.landmark->point.inverse_distance_from(camera.eye.viewpoint.centre));
    }
  }
  if (std::ssize(inverse_distances) >= kMinInliers) {
    if (has_distances_) window_.set_typical_inverse_distance(median(std::move(inverse_distances)));
  } else if (proven >= kMinTracks) {
    has_distances_ = false;
  }
}

Estimate Piece::conclude(const Frame& frame, Estimate estimate) {
  previous_ = frame;
  estimate.time_ns = frame.time_ns;
  estimate.status = has_distances_ ? TrackingStatus::kTracking : TrackingStatus::kRotationOnly;
  estimate.piece = window_.piece();
  estimate.odom_from_rig = frame.odom_from_rig;
  estimate.units_per_m = frame.units_per_m;
  estimate.scale_sigma = window_.scale_sigma();
  return estimate;
}

}  // namespace anyrig
