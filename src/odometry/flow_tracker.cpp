#include "odometry/flow_tracker.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>
#include <tbb/parallel_for.h>

#include "odometry/new_landmarks.hpp"
#include "vision/flow.hpp"

namespace anyrig {

FlowTracker::FlowTracker(const Lens& lens) : camera_(lens) { camera_.eye.viewpoint = Viewpoint(SE3()); }

bool FlowTracker::follow(const Image& image) {
  if (!camera_.load(image)) return false;
  std::vector<std::optional<FlowTrack>> outcomes(tracks_.size());
  tbb::parallel_for(std::size_t{0}, tracks_.size(),
                    [&](std::size_t i) { outcomes[i] = followed(tracks_[i]); });
  tracks_.clear();
  for (const std::optional<FlowTrack>& outcome : outcomes) {
    if (outcome) tracks_.push_back(*outcome);
  }
  kept_at_keyframe_ = std::max(kept_at_keyframe_, track_count());
  camera_.advance({});
  return true;
}

std::optional<FlowTracker::FlowTrack> FlowTracker::followed(FlowTrack track) const {
  constexpr int kReach = 4;
  constexpr float kMinCorrelation = 0.8F;
  const int level = camera_.base_level();
  const Placement last = track.alignment.placement;
  // The coarsest levels are misled by what lies around a track, so they are the second choice.
  for (const int reach : {kReach / 2, kReach}) {
    const auto rough = anyrig::follow(camera_.image(), last.pixel, camera_.next_image(),
                                      {last.pixel + track.step.pixel, track.step.warp}, level + reach, level);
    const auto fine =
        rough ? align_patch(track.patch, camera_.next_image(), {*rough, track.step.warp * last.warp})
              : std::nullopt;
    if (!fine || fine->correlation < kMinCorrelation ||
        !camera_.eye.lens->contains(fine->placement.pixel.cast<double>()))
      continue;
    const float growth = std::sqrt((fine->placement.warp * last.warp.inverse()).determinant());
    track.step = {fine->placement.pixel - last.pixel,
                  (growth > 0.7F && growth < 1.4F ? growth : 1) * Mat2f::Identity()};
    track.alignment = *fine;
    return track;
  }
  return std::nullopt;
}

bool FlowTracker::has_moved_on() const {
  constexpr double kFlowShare = 0.04;  // of the diagonal: 50 pixels on KITTI, as in VGGT-SLAM
  constexpr double kMinKeptShare = 0.6;
  if (kept_at_keyframe_ < kMinInliers) return false;
  double flow_px = 0;
  for (const FlowTrack& track : tracks_)
    flow_px += (track.alignment.placement.pixel - track.at_keyframe).norm();
  const Lens& lens = *camera_.eye.lens;
  return track_count() < kMinKeptShare * kept_at_keyframe_ ||
         flow_px > kFlowShare * std::hypot(lens.width(), lens.height()) * track_count();
}

void FlowTracker::recut(FlowTrack& track, const Vec2f& pixel) const {
  track.patch = cut_patch(camera_.image(), camera_.base_level(), pixel);
  track.alignment.placement = {pixel, scale_of(camera_.base_level()) * Mat2f::Identity()};
}

void FlowTracker::renew() {
  Spacing spacing = Spacing::for_tracks(*camera_.eye.lens, kTrackGoal);
  std::erase_if(
      tracks_, [&](const FlowTrack& track) { return !spacing.claim(track.alignment.placement.pixel, 0.2F); });
  for (FlowTrack& track : tracks_) {
    track.at_keyframe = track.alignment.placement.pixel;
    if (has_outgrown_its_patch(track.alignment, camera_.base_level())) recut(track, track.at_keyframe);
  }
  const std::size_t older = tracks_.size();
  corners_ = usable_corners(camera_.image(), camera_.base_level());
  for (const float share : {1.0F, 0.55F}) {
    for (const Corner& corner : corners_) {
      if (track_count() >= kTrackGoal || !spacing.claim(corner.pixel, share)) continue;
      FlowTrack track{
          .number = next_number_++, .alignment = {{}, 1, Mat2f::Zero()}, .at_keyframe = corner.pixel};
      recut(track, corner.pixel);
      const auto gap = [&](const FlowTrack& other) {
        return (other.at_keyframe - corner.pixel).squaredNorm();
      };
      if (older > 0) track.step = std::ranges::min_element(std::span(tracks_).first(older), {}, gap)->step;
      tracks_.push_back(track);
    }
  }
  std::erase_if(tracks_,
                [&](const FlowTrack& track) { return !camera_.eye.direction_of(track.at_keyframe); });
  kept_at_keyframe_ = 0;
}

std::vector<Observation> FlowTracker::observations() const {
  std::vector<Observation> observations;
  observations.reserve(tracks_.size());
  for (const FlowTrack& track : tracks_)
    observations.push_back(camera_.observe(track.number, track.alignment, 1));
  return observations;
}

std::vector<Landmark> FlowTracker::landmarks() const {
  std::vector<Landmark> landmarks;
  landmarks.reserve(tracks_.size());
  for (const FlowTrack& track : tracks_) {
    const AnchoredPoint point{.direction = *camera_.eye.direction_of(track.at_keyframe)};
    landmarks.push_back({.point = point,
                         .appearance = camera_.start(point, track.at_keyframe)->appearance,
                         .rgb = camera_.colour_at(track.at_keyframe)});
  }
  return landmarks;
}

void FlowTracker::describe(View& view) const {
  std::vector<Vec2f> pixels;
  pixels.reserve(tracks_.size());
  for (const FlowTrack& track : tracks_) pixels.push_back(track.at_keyframe);
  view.descriptors = anyrig::describe(camera_.image(), camera_.base_level(), pixels);
  view.place = describe_place(camera_.image(), camera_.base_level(), corners_);
}

}  // namespace anyrig
