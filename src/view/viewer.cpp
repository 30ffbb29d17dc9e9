#include "view/viewer.hpp"

#include <opencv2/imgcodecs.hpp>

namespace anyrig {
namespace {

constexpr int kKeyframesPerChunk = 25;
constexpr int kJpegQuality = 80;

std::string entity_of(int camera) { return "world/rig/cam" + std::to_string(camera); }

}  // namespace

Viewer::Viewer(ViewSink& sink, const Rig& rig) : sink_(sink), cameras_(static_cast<int>(rig.size())) {
  for (int camera = 0; camera < cameras_; ++camera)
    sink_.mount_camera(entity_of(camera), rig[camera].rig_from_cam, rig[camera].lens.intrinsics());
}

void Viewer::watch(Image& image) {
  image.pixels = [this, camera = image.camera, fetch = std::move(image.pixels)] {
    cv::Mat pixels = fetch();
    const std::scoped_lock lock(mutex_);
    if (!pixels.empty()) decoded_[camera] = pixels;
    return pixels;
  };
}

void Viewer::show(const SlamEstimate& estimate, const Odometry& odometry) {
  const bool is_lost = estimate.odometry.status == TrackingStatus::kLost;
  sink_.set_time(estimate.odometry.time_ns);
  show_cameras(odometry, is_lost);
  if (is_lost) return;
  follow_frame_of_reference(estimate);
  extend_map(estimate, odometry);
}

void Viewer::finish(const Results& results) {
  if (results.pieces.empty()) return;
  std::vector<Vec3f> path;
  for (const TimedPose& pose : results.pieces.front())
    path.emplace_back(pose.world_from_rig.translation().cast<float>());
  sink_.clear("world/live");
  sink_.set_path("world/trajectory", path);
  sink_.set_points("world/cloud", results.cloud);
  sink_.set_pose("world/rig", results.pieces.front().back().world_from_rig);
}

void Viewer::show_cameras(const Odometry& odometry, bool is_lost) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [camera, pixels] : std::exchange(decoded_, {})) {
    std::vector<std::uint8_t> jpeg;
    cv::imencode(".jpg", pixels, jpeg, {cv::IMWRITE_JPEG_QUALITY, kJpegQuality});
    std::vector<Vec2f> tracks;
    if (!is_lost) {
      for (const TrackedLandmark& track : odometry.tracks(camera)) tracks.push_back(track.pixel);
    }
    sink_.set_image(entity_of(camera) + "/image", jpeg);
    sink_.set_pixels(entity_of(camera) + "/image/tracks", tracks);
  }
}

// A new piece, or one that has just joined another, has nothing to do with what is on show.
void Viewer::follow_frame_of_reference(const SlamEstimate& estimate) {
  const bool is_new = std::exchange(piece_, estimate.odometry.piece) != estimate.odometry.piece;
  const bool has_joined =
      correction_ && estimate.correction && correction_->group != estimate.correction->group;
  if (is_new || estimate.correction) correction_ = estimate.correction;
  if (!is_new && !has_joined) return;
  sink_.clear("world/live");
  chunk_path_.clear();
  chunk_points_.clear();
  shown_.clear();
}

void Viewer::extend_map(const SlamEstimate& estimate, const Odometry& odometry) {
  constexpr double kMaxDistanceSigma = 0.05;
  const Similarity world_from_odom = correction_ ? correction_->world_from_odom : Similarity{};
  const SE3 world_from_rig = world_from_odom * estimate.odometry.odom_from_rig;
  sink_.set_pose("world/rig", world_from_rig);
  chunk_path_.emplace_back(world_from_rig.translation().cast<float>());
  if (!estimate.odometry.is_keyframe) return;

  for (int camera = 0; camera < cameras_; ++camera) {
    for (const auto& [pixel, landmark] : odometry.tracks(camera)) {
      if (landmark->has_distance(kMaxDistanceSigma) && shown_.insert(landmark->id).second)
        chunk_points_.push_back(
            {(world_from_odom * landmark->point.position()).cast<float>(), landmark->rgb});
    }
  }
  const std::string chunk = std::to_string(keyframes_ / kKeyframesPerChunk);
  sink_.set_path("world/live/path/" + chunk, chunk_path_);
  sink_.set_points("world/live/points/" + chunk, chunk_points_);
  if (++keyframes_ % kKeyframesPerChunk != 0) return;
  chunk_path_ = {chunk_path_.back()};
  chunk_points_.clear();
}

}  // namespace anyrig
