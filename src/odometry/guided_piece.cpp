#include "odometry/guided_piece.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/statistics.hpp"

namespace anyrig {

GuidedPiece::GuidedPiece(const Rig& rig, Numbering& numbering, ScaleSource scale_source,
                         std::vector<Submap>& submaps)
    : rig_(rig), window_(rig, numbering), scale_source_(scale_source), submaps_(submaps) {}

Estimate GuidedPiece::add(Sketch sketch) {
  for (View& view : sketch.frame.views) view.rig_from_cam = rig_[view.camera].rig_from_cam;
  if (sketch.is_keyframe) {
    add_keyframe(sketch);
  } else {
    add_local_frame(sketch);
  }
  return {.time_ns = sketch.frame.time_ns,
          .status = TrackingStatus::kTracking,
          .piece = window_.piece(),
          .odom_from_rig = sketch.frame.odom_from_rig,
          .scale_sigma = window_.scale_sigma(),
          .is_keyframe = sketch.is_keyframe};
}

void GuidedPiece::close() {
  if (auto submap = window_.close()) submaps_.push_back(std::move(*submap));
}

LiveLandmark* GuidedPiece::landmark_of(const View& view, const Observation& observation) const {
  const auto found = followed_.find({view.camera, observation.landmark});
  return found == followed_.end() ? nullptr : found->second;
}

void GuidedPiece::measure_noise(const Frame& frame) {
  constexpr double kMedianError = 0.8;  // of a standard normal in one to two dimensions
  std::vector<double> errors;
  for (const View& view : frame.views) {
    const Eye eye = frame.eye(view, rig_);
    for (Observation observation : view.observations) {
      const LiveLandmark* const landmark = landmark_of(view, observation);
      observation.whitening /= noise_;
      if (const auto ray = landmark != nullptr ? ray_of(observation, *eye.lens) : std::nullopt)
        errors.push_back(
            fit_distance(*ray, eye.viewpoint, landmark->point, landmark->inverse_distance_sigma).error);
    }
  }
  if (std::ssize(errors) < kMinInliers) return;
  noise_ = std::clamp(noise_ * static_cast<float>(std::sqrt(median(std::move(errors)) / kMedianError)), 1.5F,
                      40.0F);
}

LiveLandmark& GuidedPiece::add_landmark(const Landmark& in_cam, const SE3& odom_from_cam) {
  constexpr double kDepthSigma = 0.1;
  constexpr double kBlindDoubt = 6;
  Landmark landmark = Similarity{odom_from_cam} * in_cam;
  landmark.id = window_.new_landmark_id();
  double& inverse_distance = landmark.point.inverse_distance;
  const bool is_blind = inverse_distance == 0;
  if (is_blind) inverse_distance = window_.typical_inverse_distance();
  landmark.inverse_distance_sigma = (is_blind ? kBlindDoubt : kDepthSigma) * inverse_distance;
  return window_.add(landmark);
}

void GuidedPiece::add_keyframe(Sketch& sketch) {
  const Frame& frame = sketch.frame;
  measure_noise(frame);
  LiveKeyframe& keyframe = window_.add(frame);
  keyframe.guided = true;
  window_.set_scale_source(scale_source_, /*learn_unit=*/false);
  decltype(followed_) followed;
  std::vector<double> inverse_distances;
  for (int index = 0; index < std::ssize(frame.views); ++index) {
    const View& view = frame.views[index];
    const Eye eye = frame.eye(view, rig_);
    keyframe.views[index].observations.clear();  // the sightings stand in for these
    keyframe.views[index].descriptors.clear();
    for (std::size_t i = 0; i < view.observations.size(); ++i) {
      Observation observation = view.observations[i];
      observation.whitening /= noise_;
      const auto ray = ray_of(observation, *eye.lens);
      if (!ray) continue;
      LiveLandmark* landmark = landmark_of(view, observation);
      const DistanceFit fit = landmark != nullptr ? fit_distance(*ray, eye.viewpoint, landmark->point,
                                                                 landmark->inverse_distance_sigma)
                                                  : DistanceFit{};
      if (landmark != nullptr && fit.error < kOutlierError && fit.inverse_distance > -3 * fit.sigma) {
        landmark->point.inverse_distance = fit.inverse_distance;
        landmark->inverse_distance_sigma = fit.sigma;
        ++landmark->agreements;
      } else {
        landmark = &add_landmark(sketch.landmarks[index][i], frame.odom_from_rig * frame.rig_from_view(view));
      }
      ++landmark->sightings;
      landmark->last_seen = keyframe.id;
      if (landmark->has_distance(0.3))
        inverse_distances.push_back(landmark->point.inverse_distance_from(eye.viewpoint.centre));
      followed.emplace(std::pair(view.camera, std::exchange(observation.landmark, landmark->id)), landmark);
      keyframe.sightings.push_back(
          {index, landmark, observation, *ray, view.place ? view.descriptors[i] : Descriptor{}});
    }
  }
  followed_ = std::move(followed);
  if (std::ssize(inverse_distances) >= kMinInliers)
    window_.set_typical_inverse_distance(median(std::move(inverse_distances)));
  if (auto submap = window_.slide()) submaps_.push_back(std::move(*submap));
}

void GuidedPiece::add_local_frame(Sketch& sketch) {
  Frame& frame = sketch.frame;
  for (View& view : frame.views) {
    std::erase_if(view.observations,
                  [&](const Observation& own) { return landmark_of(view, own) == nullptr; });
    for (Observation& observation : view.observations) {
      observation.landmark = landmark_of(view, observation)->id;
      observation.whitening /= noise_;
    }
  }
  const auto with_distance = [&](LandmarkId id) -> std::optional<PointEstimate> {
    const Landmark& landmark = window_.landmarks().at(id);
    if (!landmark.has_distance(0.3)) return std::nullopt;
    return PointEstimate{landmark.point, landmark.inverse_distance_sigma};
  };
  if (const auto fit = sketch.is_posed ? std::nullopt : solve_again(frame, rig_, with_distance))
    frame.odom_from_rig = fit->world_from_rig;
  LiveKeyframe& reference = window_.newest();
  reference.frames.push_back({reference.id, reference.odom_from_rig.inverse() * frame.odom_from_rig, frame});
}

}  // namespace anyrig
