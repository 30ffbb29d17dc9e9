#include "odometry/window_bundle.hpp"

namespace anyrig {
namespace {

// What only one keyframe has seen cannot move it.
bool is_informative(const LiveLandmark& landmark) { return landmark.last_seen > landmark.first_seen; }

}  // namespace

WindowBundle::WindowBundle(std::deque<LiveKeyframe>& keyframes, bool anchored)
    : bundle{.prior_units_per_m = keyframes.back().units_per_m}, keyframes_(keyframes) {
  for (const LiveKeyframe& keyframe : keyframes) {
    const int pose = static_cast<int>(bundle.poses.size());
    const int first_view = static_cast<int>(bundle.views.size());
    bundle.poses.push_back({keyframe.odom_from_rig, pose == 0 && !anchored});
    for (const View& view : keyframe.views) bundle.views.push_back(keyframe.bundle_view(pose, view));
    for (const Sighting& sighting : keyframe.sightings) {
      LiveLandmark& landmark = *sighting.landmark;
      if (!is_informative(landmark)) continue;
      if (landmark.point_index < 0) {
        landmark.point_index = static_cast<int>(landmarks_.size());
        landmarks_.push_back(&landmark);
        bundle.points.push_back({landmark.point, &landmark.prior});
      }
      bundle.measurements.push_back({first_view + sighting.view, landmark.point_index, sighting.ray});
    }
  }
  for (LiveLandmark* const landmark : landmarks_) landmark->point_index = -1;
}

void WindowBundle::free_unit(double sigma, double typical_inverse_distance) {
  bundle.unit.prior_sigma[0] = sigma;
  loose_priors_.reserve(bundle.points.size());
  for (Bundle::Point& point : bundle.points) {
    point.prior = &loose_priors_.emplace_back(distance_prior(point.point, 30 * typical_inverse_distance));
  }
  const SE3 motion = bundle.poses.front().world_from_rig.inverse() * bundle.poses.back().world_from_rig;
  const Vec3 along = motion.inverse().translation().normalized() * (1e4 * typical_inverse_distance);
  Mat6 information = Mat6::Zero();
  information.topLeftCorner<3, 3>() = along * along.transpose();
  bundle.links.push_back({0, static_cast<int>(bundle.poses.size()) - 1, motion, information});
}

void WindowBundle::adopt() const {
  for (std::size_t i = 0; i < keyframes_.size(); ++i)
    keyframes_[i].odom_from_rig = bundle.poses[i].world_from_rig;
  for (std::size_t i = 0; i < landmarks_.size(); ++i) {
    landmarks_[i]->point = bundle.points[i].point;
    landmarks_[i]->inverse_distance_sigma = bundle.points[i].inverse_distance_sigma;
  }
}

void WindowBundle::drop_outliers() {
  for (LiveLandmark* const landmark : landmarks_) {
    landmark->mistrusted |=
        landmark->point.inverse_distance < -kOutlierError * landmark->inverse_distance_sigma;
  }
  auto measurement = bundle.measurements.begin();
  for (LiveKeyframe& keyframe : keyframes_) {
    std::erase_if(keyframe.sightings, [&](const Sighting& sighting) {
      const bool refuted = is_informative(*sighting.landmark) && measurement++->error >= kOutlierError;
      if (refuted) --sighting.landmark->sightings;
      return refuted;
    });
  }
}

}  // namespace anyrig
