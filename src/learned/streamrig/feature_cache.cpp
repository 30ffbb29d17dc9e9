#include "learned/streamrig/feature_cache.hpp"

#include <algorithm>
#include <numbers>
#include <sstream>

#include "calibration/scale_rectification.hpp"
#include "learned/streamrig/square_view.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// Calls `visit` until it returns false, and says whether the end was reached.
bool visit_captures(const LabelledRecording& recording, const std::function<bool(const Capture&)>& visit) {
  const LabelledRecording::Reader next = recording.open();
  CaptureAssembler assembler(static_cast<int>(recording.rig.size()));
  while (std::optional<Image> image = next()) {
    const std::optional<Capture> capture = assembler.add(std::move(*image));
    if (capture && !visit(*capture)) return false;
  }
  const std::optional<Capture> last = assembler.flush();
  return !last || visit(*last);
}

// What Stage I does to the poses that the front end is told.
SE3 mount_noise(sim::Random& random) {
  constexpr double kAngleRad = 1.5 * std::numbers::pi / 180, kShiftM = 0.1;
  const auto vector = [&] { return Vec3{random.normal(), random.normal(), random.normal()}; };
  const Vec3 axis = vector().normalized(), shift = kShiftM * vector();
  return {SO3::exp(kAngleRad * random.normal() * axis), shift};
}

struct EncodedRig {
  Group group;
  std::vector<std::any> views;
};

// One group for each camera: its views of these frames.
void write_tracks(std::span<const EncodedRig> frames, const Rig& pinholes, StreamRigLearner& learner,
                  GroupWriter& writer) {
  sim::Random random(frames.front().group.time_ns);
  for (int camera = 0; camera < std::ssize(pinholes); ++camera) {
    Group track{frames.front().group.time_ns, camera};
    std::vector<std::any> encoded;
    Rig told;
    for (const EncodedRig& frame : frames) {
      const SE3 pose = track.world_from_views.emplace_back(frame.group.world_from_views[camera]);
      const SE3 first_from_view = track.world_from_views.front().inverse() * pose;
      told.push_back({pinholes[camera].lens, told.empty() ? SE3() : first_from_view * mount_noise(random)});
      encoded.push_back(frame.views[camera]);
    }
    writer.add(track, learner.fuse(encoded, told));
  }
}

// Without depth, a guess: what is passed within two seconds, and no nearer than a room's walls.
double scene_range_m(std::span<const Group> rigs) {
  double travelled_m = 0;
  TimeNs taken_ns = 1;
  for (const Stretch stretch : stretches_of(rigs, 1'000'000'000, 2)) {
    taken_ns += stretch.back().time_ns - stretch.front().time_ns;
    for (std::size_t i = 1; i < stretch.size(); ++i)
      travelled_m +=
          (stretch[i].world_from_views[0].translation() - stretch[i - 1].world_from_views[0].translation())
              .norm();
  }
  return std::max(3.0, 2 * travelled_m / to_seconds(taken_ns));
}

}  // namespace

std::optional<SE3> label_at(const LabelledRecording& recording, TimeNs time_ns) {
  constexpr TimeNs kSameTimeNs = 1'000'000;  // files of poses round their times
  const Trajectory& poses = recording.poses;
  const auto after = std::ranges::lower_bound(poses, time_ns - kSameTimeNs, {}, &TimedPose::time_ns);
  if (after == poses.end()) return std::nullopt;
  if (after->time_ns <= time_ns + kSameTimeNs) return after->world_from_rig;
  const TimeNs max_gap_ns = std::max<TimeNs>(recording.period_ns * 3 / 2, 150'000'000);
  if (after == poses.begin() || after->time_ns - after[-1].time_ns > max_gap_ns) return std::nullopt;
  return interpolate(poses, time_ns);
}

std::string fingerprint_of(const std::string& text) {
  return (std::ostringstream() << std::hex << std::hash<std::string>()(text)).str();
}

std::string fingerprint_of(const LabelledRecording& recording) {
  std::ostringstream facts;
  facts << std::hexfloat << recording.frames;
  for (const Camera& camera : recording.rig) {
    const Intrinsics& lens = camera.lens.intrinsics();
    facts << name_of(lens.model) << lens.fx << lens.fy << lens.cx << lens.cy << camera.rig_from_cam.params();
    for (const double coefficient : lens.coefficients) facts << coefficient;
  }
  for (const auto& [time_ns, pose] : recording.poses) facts << time_ns << pose.params();
  // Simulated worlds can differ while all of the above is the same.
  visit_captures(recording, [&](const Capture& first) {
    const cv::Mat pixels = first.front().pixels().clone();
    facts.write(pixels.ptr<char>(), static_cast<std::streamsize>(pixels.total() * pixels.elemSize()));
    return false;
  });
  return fingerprint_of(facts.str());
}

std::vector<cv::Mat> typical_views(std::span<const LabelledRecording> recordings) {
  constexpr std::int64_t kViews = 96;
  std::int64_t frames = 0, seen = 0;
  for (const LabelledRecording& recording : recordings) frames += recording.frames;
  std::vector<cv::Mat> typical;
  for (const LabelledRecording& recording : recordings) {
    const SquareRig square(recording.rig);
    visit_captures(recording, [&](const Capture& capture) {
      if (std::ssize(typical) * frames > kViews * seen++) return true;
      const std::vector<cv::Mat> views = square.render(capture);
      if (!views.empty()) typical.push_back(views[typical.size() % views.size()]);
      return std::ssize(typical) < kViews;
    });
  }
  if (typical.empty()) {
    throw Error(recordings.front().name +
                " has no frame with an image from every camera; StreamRig needs cameras that fire together");
  }
  return typical;
}

std::optional<FeatureCache::Entry> FeatureCache::fetch(const LabelledRecording& recording,
                                                       StreamRigLearner& learner,
                                                       const nn::TrainingListener& listener) const {
  const SquareRig square(recording.rig);
  const int cameras = static_cast<int>(recording.rig.size());
  const std::string name = fingerprint_of(front_end + fingerprint_of(recording));
  const fs::path rigs_file = folder / (name + ".rigs"), tracks_file = folder / (name + ".tracks");
  const bool has_tracks = track_stride > 0;

  if (!fs::exists(rigs_file) || (has_tracks && !fs::exists(tracks_file))) {
    GroupWriter rigs(rigs_file);
    std::optional<GroupWriter> tracks;
    if (has_tracks) tracks.emplace(tracks_file);
    std::vector<EncodedRig> recent;
    int done = 0;
    const bool is_whole = visit_captures(recording, [&](const Capture& capture) {
      done += capture.front().camera == 0 ? 1 : 0;
      if (!listener.proceed("features of " + recording.name, done, recording.frames)) return false;
      const TimeNs time_ns = capture.front().time_ns;
      const std::optional<SE3> world_from_rig = label_at(recording, time_ns);
      const std::vector<cv::Mat> views = world_from_rig ? square.render(capture) : std::vector<cv::Mat>();
      if (views.empty()) return true;

      EncodedRig rig{{time_ns}, learner.encode(views)};
      for (const Camera& camera : recording.rig)
        rig.group.world_from_views.push_back(*world_from_rig * camera.rig_from_cam);
      rigs.add(rig.group, learner.fuse(rig.views, square.pinholes));
      if (!has_tracks) return true;
      if (!recent.empty() && time_ns - recent.back().group.time_ns > recording.longest_pause_ns())
        recent.clear();
      recent.push_back(std::move(rig));
      if (std::ssize(recent) == cameras) {
        write_tracks(recent, square.pinholes, learner, *tracks);
        recent.erase(recent.begin(), recent.begin() + track_stride);
      }
      return true;
    });
    if (!is_whole) return std::nullopt;
    rigs.finish();
    if (tracks) tracks->finish();
  }

  const std::int64_t feature_count = cameras * learner.features_per_view();
  Entry entry{read_groups(rigs_file, cameras, feature_count), {square.pinholes}};
  if (has_tracks) entry.tracks.groups = read_groups(tracks_file, cameras, feature_count);
  entry.tracks.range_m = scene_range_m(entry.rigs);
  return entry;
}

}  // namespace anyrig
