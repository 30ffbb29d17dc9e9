#include "odometry/odometry.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <Eigen/Cholesky>
#include <tbb/parallel_for_each.h>

#include "geometry/error.hpp"
#include "geometry/statistics.hpp"
#include "odometry/bootstrap.hpp"
#include "odometry/frame_tracker.hpp"
#include "odometry/keyframe_builder.hpp"
#include "geometry/tune.hpp"

namespace anyrig {
namespace {

constexpr int kMinStartTracks = 30;
constexpr int kMaxFailures = 2;

Frame frame_of(const Capture& capture, const Rig& rig) {
  Frame frame{capture.front().time_ns};
  for (const Image& image : capture) frame.views.push_back({image.camera, image.time_ns, rig[image.camera].rig_from_cam});
  return frame;
}

double rig_size_m(const Rig& rig) {
  double size_m = 0;
  for (const Camera& camera : rig) size_m = std::max(size_m, camera.rig_from_cam.translation().norm());
  return size_m;
}

}  // namespace

class Odometry::Implementation {
 public:
  Implementation(Rig rig, const OdometryOptions& options)
      : rig_(std::move(rig)), options_(options), assembler(static_cast<int>(rig_.size())),
        piece_(options.first_piece - 1), next_keyframe_id_(options.first_keyframe_id), next_landmark_id_(options.first_landmark_id) {
    for (const Camera& camera : rig_) cameras_.emplace_back(camera.lens);
  }

  Estimate process(Capture capture) {
    capture_ = std::move(capture);
    frame_ = frame_of(capture_, rig_);
    loaded_.assign(capture_.size(), Load::kNotYet);
    if (!window) return start_piece();

    if (!has_distances_) previous_.velocity.head<3>().setZero();
    frame_.velocity = previous_.velocity;
    frame_.units_per_m = previous_.units_per_m;
    frame_.odom_from_rig = previous_.odom_from_rig * previous_.motion_until(frame_.time_ns);
    bool needs_keyframe = false;
    std::optional<PoseFit> fit = track(load(/*leading_only=*/true));
    if (!fit) {
      needs_keyframe = std::ranges::count(loaded_, Load::kDone) > 0;
      fit = track(load(/*leading_only=*/false));
    }
    if (!fit) return give_up();

    const bool bootstrapped = !has_distances_ && bootstrap(rig_, *window, cameras_, frame_, typical_inverse_distance_, noise_);
    has_distances_ |= bootstrapped;
    needs_keyframe |= bootstrapped || view_has_changed();
    if (needs_keyframe) {
      add_keyframe(bootstrapped ? 15 : static_cast<int>(TUNE(WSTEPS, 3)));
    } else {
      add_local_frame();
    }
    return conclude(fit->information.llt().solve(Mat6::Identity()), needs_keyframe);
  }

  void close_piece() {
    if (auto submap = window ? window->close() : std::nullopt) submaps.push_back(std::move(*submap));
    for (CameraTracker& camera : cameras_) camera.tracks.clear();
    known.clear();
    window.reset();
  }

 private:
  enum class Load { kNotYet, kUnreadable, kDone, kAdvanced };

  // Decodes images, and returns the views that are ready to be tracked.
  std::vector<int> load(bool leading_only) {
    std::vector<int> views;
    for (int view = 0; view < std::ssize(capture_); ++view) {
      if (!leading_only || cameras_[capture_[view].camera].leading) views.push_back(view);
    }
    tbb::parallel_for_each(views, [&](int view) {
      if (loaded_[view] != Load::kNotYet) return;
      loaded_[view] = cameras_[capture_[view].camera].load(capture_[view]) ? Load::kDone : Load::kUnreadable;
    });
    std::erase_if(views, [&](int view) { return loaded_[view] == Load::kUnreadable; });
    return views;
  }

  std::optional<PoseFit> track(const std::vector<int>& views) {
    if (frame_.time_ns <= previous_.time_ns) return std::nullopt;
    FrameTracker tracker(rig_, cameras_, previous_, frame_, views, noise_, has_distances_);
    std::optional<PoseFit> fit = tracker.track();
    if (!fit) return std::nullopt;
    const double error_scale = tracker.commit();
    if (has_distances_) noise_ = std::clamp(noise_ * std::pow(error_scale, TUNE(NRATE, 0.3)), TUNE(NMIN, 0.7), TUNE(NMAX, 6));
    for (const int view : views) loaded_[view] = Load::kAdvanced;
    failures_ = 0;
    return fit;
  }

  // Tracking may resume from the last good frame, after a flash or a covered lens. Once the cameras have shown a
  // few frames of something else, a new piece begins.
  Estimate give_up() {
    if (TUNE(VERBOSE, 0) > 0) fprintf(stderr, "LOST\n");
    if (shows_texture() && ++failures_ > kMaxFailures) {
      close_piece();
      frame_ = frame_of(capture_, rig_);
      return start_piece();
    }
    return {frame_.time_ns, TrackingStatus::kLost, piece_};
  }

  bool shows_texture() {
    return std::ranges::any_of(load(/*leading_only=*/false), [&](int view) {
      const CameraTracker& camera = cameras_[capture_[view].camera];
      const auto corners = detect_corners(camera.next_image(), camera.base_level() + 1);
      return std::ssize(corners) > 2 * kMinStartTracks && corners[2 * kMinStartTracks].strength > 3;
    });
  }

  Estimate start_piece() {
    if (!shows_texture()) return {frame_.time_ns, TrackingStatus::kLost, std::max(piece_, options_.first_piece)};
    window.emplace(rig_, ++piece_);
    constexpr double kScenePerRigSize = 25;
    const double size_m = rig_size_m(rig_);
    typical_inverse_distance_ = size_m > 0 ? 1 / (kScenePerRigSize * size_m) : 0.5;
    has_distances_ = false;
    failures_ = 0;
    noise_ = 1.5;
    add_keyframe(0);
    return conclude(Mat6::Zero(), true);
  }

  bool view_has_changed() {
    const LiveKeyframe& last = window->keyframes().back();
    std::array<int, kMaxCameras> sighted{};
    for (const Sighting& sighting : last.sightings) ++sighted[last.views[sighting.view].camera];
    double before = 0, now = 0;
    bool camera_starved = false;
    for (int view = 0; view < std::ssize(capture_); ++view) {
      const int camera = capture_[view].camera;
      if (loaded_[view] != Load::kAdvanced || !cameras_[camera].leading) continue;
      before += tracks_at_keyframe_[camera];
      now += static_cast<double>(cameras_[camera].tracks.size());
      camera_starved |= tracks_at_keyframe_[camera] >= kMinStartTracks && std::ssize(cameras_[camera].tracks) < 0.5 * tracks_at_keyframe_[camera];
    }
    if (camera_starved) return true;
    // Otherwise it can wait a frame, for more cameras or for more of a baseline.
    if (last.frames.size() < (capture_.size() < rig_.size() ? 3 : TUNE(MINGAP, 1))) return false;
    const double parallax = (frame_.odom_from_rig.translation() - last.odom_from_rig.translation()).norm() * typical_inverse_distance_;
    return now < TUNE(KFRATIO, 0.75) * before || (has_distances_ && parallax > TUNE(KFPAR, 0.08));
  }

  void add_local_frame() {
    LiveKeyframe& reference = window->keyframes().back();
    Frame frame = frame_;
    for (int view = 0; view < std::ssize(capture_); ++view) {
      if (loaded_[view] != Load::kAdvanced) continue;
      const CameraTracker& camera = cameras_[capture_[view].camera];
      for (const Track& track : camera.tracks) frame.views[view].observations.push_back(camera.observe(track.landmark->id, track.alignment, noise_));
    }
    reference.frames.push_back({reference.id, reference.odom_from_rig.inverse() * frame.odom_from_rig, std::move(frame)});
  }

  void add_keyframe(int max_steps) {
    const std::vector<int> views = load(/*leading_only=*/false);
    for (const int view : views) {
      CameraTracker& camera = cameras_[capture_[view].camera];
      if (loaded_[view] == Load::kDone) camera.advance({});
      camera.eye = frame_.eye(frame_.views[view], rig_);
    }
    const bool is_first = window->keyframes().empty();
    LiveKeyframe& keyframe = window->keyframes().emplace_back();
    static_cast<Frame&>(keyframe) = frame_;
    keyframe.id = next_keyframe_id_++;

    // Until the velocity is known, only cameras that fire together can be compared.
    constexpr TimeNs kTogetherNs = 2'000'000;
    const bool together = std::ranges::all_of(frame_.views, [&](const View& view) { return std::abs(view.time_ns - frame_.time_ns) < kTogetherNs; });
    KeyframeBuilder builder({*window, cameras_, known, next_landmark_id_, typical_inverse_distance_, noise_, has_distances_ || together, options_.describe_keyframes});
    builder.build(capture_, views);
    if (is_first) {
      window->set_scale_source(builder.depth_count() >= kMinStartTracks    ? ScaleSource::kDepth
                               : builder.stereo_count() >= kMinStartTracks ? ScaleSource::kStereo
                               : rig_size_m(rig_) > 0                      ? ScaleSource::kRigMotion
                                                                           : ScaleSource::kUnobservable);
    }
    has_distances_ |= builder.depth_count() + builder.stereo_count() >= kMinStartTracks;
    keyframe.scale_sigma = window->scale_sigma();
    keyframe.provisional = !has_distances_;
    if (has_distances_) window->adjust(max_steps);

    frame_.odom_from_rig = keyframe.odom_from_rig;
    frame_.units_per_m = keyframe.units_per_m;
    for (const int view : views) cameras_[capture_[view].camera].eye = frame_.eye(frame_.views[view], rig_);
    drop_refuted_tracks(keyframe, views);
    if (auto submap = window->slide()) submaps.push_back(std::move(*submap));
    survey_distances();
  }

  void drop_refuted_tracks(const LiveKeyframe& keyframe, const std::vector<int>& views) {
    for (const int view : views) {
      std::vector<const LiveLandmark*> sighted;
      for (const Sighting& sighting : keyframe.sightings) {
        if (sighting.view == view) sighted.push_back(sighting.landmark);
      }
      std::ranges::sort(sighted);
      std::erase_if(cameras_[capture_[view].camera].tracks, [&](const Track& track) {
        return track.landmark->mistrusted || !std::ranges::binary_search(sighted, track.landmark);
      });
    }
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
      // A camera that has missed many keyframes would otherwise keep tracks of forgotten landmarks.
      std::erase_if(cameras_[camera].tracks, [&](const Track& track) { return track.landmark->last_seen + 3 < keyframe.id; });
      tracks_at_keyframe_[camera] = static_cast<int>(cameras_[camera].tracks.size());
    }
  }

  // After a long pure rotation none of the landmarks in view has a distance, and the bootstrap is needed again.
  void survey_distances() {
    std::vector<double> inverse_distances;
    for (const CameraTracker& camera : cameras_) {
      for (const Track& track : camera.tracks) {
        if (track.landmark->has_distance(0.3)) inverse_distances.push_back(track.landmark->point.inverse_distance_from(camera.eye.viewpoint.centre));
      }
    }
    has_distances_ &= std::ssize(inverse_distances) >= kMinInliers;
    if (has_distances_) typical_inverse_distance_ = median(std::move(inverse_distances));
  }

  Estimate conclude(const Mat6& covariance, bool is_keyframe) {
    if (TUNE(VERBOSE, 0) > 0) {
      static int n = 0;
      fprintf(stderr, "%d kf=%d dist=%d noise=%.2f rho=%.3f upm=%.3f(%.3f) v=%.3f w=%.3f tracks", n++, is_keyframe, has_distances_, noise_, typical_inverse_distance_, frame_.units_per_m, window->scale_sigma(), frame_.velocity.head<3>().norm(), frame_.velocity.tail<3>().norm());
      for (auto& c : cameras_) fprintf(stderr, " %zu%s(%zd b, %zd s)", c.tracks.size(), c.leading ? "*" : "", std::ranges::count_if(c.tracks, [](auto& t) { return t.landmark->borrowed; }), std::ranges::count_if(c.tracks, [](auto& t) { return t.stale_frames > 0; }));
      fprintf(stderr, "\n");
    }
    previous_ = frame_;
    const TrackingStatus status = has_distances_ ? TrackingStatus::kTracking : TrackingStatus::kRotationOnly;
    return {frame_.time_ns, status, piece_, frame_.odom_from_rig, covariance, is_keyframe};
  }

  const Rig rig_;
  const OdometryOptions options_;

 public:
  CaptureAssembler assembler;
  std::optional<Window> window;
  std::vector<Submap> submaps;
  std::vector<Landmark> known;

 private:
  std::vector<CameraTracker> cameras_;
  Capture capture_;
  std::vector<Load> loaded_;
  Frame frame_, previous_;
  std::array<int, kMaxCameras> tracks_at_keyframe_{};
  int piece_;
  KeyframeId next_keyframe_id_;
  LandmarkId next_landmark_id_;
  double typical_inverse_distance_ = 1;
  double noise_ = 1;
  bool has_distances_ = false;
  int failures_ = 0;
};

Odometry::Odometry(Rig rig, const OdometryOptions& options) {
  if (rig.empty() || rig.size() > kMaxCameras) {
    throw Error("a rig has 1 to " + std::to_string(kMaxCameras) + " cameras, not " + std::to_string(rig.size()));
  }
  implementation_ = std::make_unique<Implementation>(std::move(rig), options);
}

Odometry::~Odometry() = default;

std::optional<Estimate> Odometry::add(Image image) {
  std::optional<Capture> capture = implementation_->assembler.add(std::move(image));
  if (!capture) return std::nullopt;
  return implementation_->process(std::move(*capture));
}

std::optional<Estimate> Odometry::finish() {
  std::optional<Estimate> last;
  if (auto capture = implementation_->assembler.flush()) last = implementation_->process(std::move(*capture));
  implementation_->close_piece();
  return last;
}

std::vector<Submap> Odometry::take_submaps() { return std::exchange(implementation_->submaps, {}); }

Submap Odometry::recent_keyframes(int count) const {
  return implementation_->window ? implementation_->window->recent(count) : Submap{};
}

void Odometry::offer(int piece, std::vector<Landmark> known) { if (implementation_->window && piece == implementation_->window->piece()) implementation_->known = std::move(known); }

}  // namespace anyrig
