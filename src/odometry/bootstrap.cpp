#include "odometry/bootstrap.hpp"

#include <algorithm>
#include <unordered_map>

#include "geometry/relative_pose.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMinPairs = 40;

// The tracks of one camera that a keyframe saw too.
struct Pairs {
  const LiveKeyframe* keyframe = nullptr;
  TimeNs then_ns = 0;
  std::vector<Vec3> first, second;
};

Pairs pairs_of(const LiveKeyframe& keyframe, const View& view, const CameraTracker& camera) {
  std::unordered_map<const LiveLandmark*, Vec2f> pixels;
  for (const Track& track : camera.tracks) pixels.emplace(track.landmark, track.pixel());
  Pairs pairs{&keyframe};
  for (const Sighting& sighting : keyframe.sightings) {
    const auto pixel = pixels.find(sighting.landmark);
    if (keyframe.views[sighting.view].camera != view.camera || pixel == pixels.end()) continue;
    if (const auto bearing = camera.eye.lens->unproject(pixel->second.cast<double>())) {
      pairs.then_ns = keyframe.views[sighting.view].time_ns;
      pairs.first.push_back(sighting.ray.bearing());
      pairs.second.push_back(*bearing);
    }
  }
  return pairs;
}

// What is left of the flow after the best pure rotation. The epipolar geometry's own rotation is no guide, as
// it trades against translation when there is little of either.
double parallax_rad(const Pairs& pairs) {
  SO3 turn;
  std::vector<double> errors(pairs.first.size());
  double width = 1;
  for (int pass = 0; pass < 6; ++pass) {
    Mat3 hessian = 1e-9 * Mat3::Identity();
    Vec3 gradient = Vec3::Zero();
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const Vec3 turned = turn * pairs.first[i];
      errors[i] = (turned - pairs.second[i]).norm();
      const double weight = CauchyLoss{width}.weight(errors[i] * errors[i]);
      hessian += weight * (Mat3::Identity() - turned * turned.transpose());
      gradient += weight * turned.cross(pairs.second[i]);
    }
    turn = SO3::exp(hessian.inverse() * gradient) * turn;
    width = 2 * median(errors) + 1e-6;
  }
  return median(errors);
}

// The inverse distances from the first camera, for a baseline of 1.
std::vector<double> triangulate(const Pairs& pairs, const RelativePose& motion) {
  std::vector<double> inverse_distances;
  for (std::size_t i = 0; i < pairs.first.size(); ++i) {
    const Vec3 turned = pairs.second[i].cross(motion.second_from_first.so3() * pairs.first[i]);
    const Vec3 moved = pairs.second[i].cross(motion.second_from_first.translation());
    if (motion.inliers[i]) inverse_distances.push_back(-turned.dot(moved) / (moved.squaredNorm() + 1e-12));
  }
  return inverse_distances;
}

std::optional<SE3> solve_motion(const Pairs& pairs, double parallax, double pixel_rad,
                                double typical_inverse_distance) {
  // Near and far can be swapped at the price of a small error, so the threshold is as tight as the tracks
  // allow.
  std::vector<RelativePose> motions;
  const auto is_explained = [&] {
    return !motions.empty() && motions[0].inlier_count >= 0.6 * static_cast<double>(pairs.first.size());
  };
  for (const double share : {1 / 32.0, 1 / 12.0, 1 / 4.0}) {
    if (!is_explained()) motions = estimate_relative_pose(pairs.first, pairs.second, share * parallax);
  }
  if (!is_explained()) return std::nullopt;
  // A plane allows two motions, and so does noise. More travel usually tells, and if not, one has to be
  // taken.
  const bool ambiguous = motions.size() > 1 && motions[1].inlier_count > 0.95 * motions[0].inlier_count;
  if (ambiguous && parallax < 6 * pixel_rad) return std::nullopt;
  const double inverse_distance = median(triangulate(pairs, motions[0]));
  if (!(inverse_distance > 0)) return std::nullopt;
  return Similarity{SE3(), inverse_distance / typical_inverse_distance} * motions[0].second_from_first;
}

void triangulate_landmarks(const Cameras& cameras, const Window& window, const LiveKeyframe& keyframe,
                           const Frame& frame) {
  for (int view = 0; view < cameras.view_count(); ++view) {
    if (!cameras.has_advanced(view)) continue;
    const CameraTracker& camera = cameras.of_view(view);
    const Eye eye = frame.eye(frame.views[view], cameras.rig());
    for (const Track& track : camera.tracks) {
      LiveLandmark& landmark = *track.landmark;
      const auto ray = ray_of(camera.observe(landmark.id, track.alignment, window.noise()), *eye.lens);
      if (!ray || landmark.first_seen > keyframe.id) continue;
      const DistanceFit fit =
          fit_distance(*ray, eye.viewpoint, landmark.point, 3 * window.typical_inverse_distance());
      landmark.point.inverse_distance = fit.inverse_distance;
      landmark.inverse_distance_sigma = fit.sigma;
    }
  }
}

}  // namespace

Bootstrap bootstrap(const Cameras& cameras, Window& window, Frame& frame) {
  constexpr double kMinParallaxRad = 0.007;  // with less, a turn passes for a step sideways
  constexpr double kUndeniableParallaxPx = 25;
  Bootstrap outcome = Bootstrap::kNotYet;
  for (int index = 0; index < cameras.view_count(); ++index) {
    if (!cameras.has_advanced(index)) continue;
    const View& view = frame.views[index];
    const CameraTracker& camera = cameras.of_view(index);
    Pairs pairs;
    for (const LiveKeyframe& keyframe : window.keyframes()) {
      pairs = pairs_of(keyframe, view, camera);
      if (pairs.first.size() >= std::max(kMinPairs, camera.tracks.size() / 3)) break;
    }
    if (pairs.first.size() < kMinPairs) continue;
    const double pixel_rad = scale_of(camera.base_level()) / camera.eye.lens->focal_px();
    const double parallax = parallax_rad(pairs);
    if (parallax < std::clamp(kMinParallaxRad, 1.5 * pixel_rad, 5 * pixel_rad)) continue;
    if (parallax > kUndeniableParallaxPx * pixel_rad) outcome = Bootstrap::kHopeless;
    const auto now_from_then = solve_motion(pairs, parallax, pixel_rad, window.typical_inverse_distance());
    if (!now_from_then) continue;

    const LiveKeyframe& reference = *pairs.keyframe;
    const SE3 rig_from_cam = Similarity{SE3(), frame.units_per_m} * view.rig_from_cam;
    const SE3 motion = rig_from_cam * now_from_then->inverse() * rig_from_cam.inverse();
    frame.velocity.head<3>() = motion.log().head<3>() / to_seconds(view.time_ns - pairs.then_ns);
    window.set_linear_velocity(reference.id, frame.velocity.head<3>());
    frame.odom_from_rig = reference.odom_from_rig * reference.motion_until(pairs.then_ns) * motion *
                          frame.motion_until(view.time_ns).inverse();
    triangulate_landmarks(cameras, window, reference, frame);
    window.solve_keyframes_after(reference.id);
    return Bootstrap::kDone;
  }
  return outcome;
}

}  // namespace anyrig
