#include "odometry/sketch.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "geometry/epipolar.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// How far from `seen` the motion puts a point, in radians.
double miss_rad(const SE3& second_from_first, const AnchoredPoint& point, const Vec3& seen) {
  const Vec3& shift = second_from_first.translation();
  if (point.inverse_distance > 0 || shift.isZero(0))
    return ((second_from_first.so3() * point.direction + point.inverse_distance * shift).normalized() - seen)
        .norm();
  // An unknown distance can explain most of a miss, so the rest counts more.
  const EpipolarMotion motion{second_from_first.rotationMatrix(), shift.normalized()};
  return 5 * std::sqrt(motion.squared_error(point.direction, seen));
}

}  // namespace

void Sketch::adopt(const GuidedPose& pose, const Rig& rig) {
  is_posed = pose.odom_from_rig && pose.odom_from_rig->params().allFinite();
  if (is_posed) frame.odom_from_rig = *pose.odom_from_rig;
  starts_anew = pose.starts_anew;
  is_doubtful = pose.is_doubtful;
  scale_source = pose.scale_source;
  for (std::size_t index = 0; index < landmarks.size(); ++index) {
    const View& view = frame.views[index];
    for (std::size_t i = 0; i < landmarks[index].size(); ++i) {
      AnchoredPoint& point = landmarks[index][i].point;
      // The guide may have found a better lens meanwhile.
      point.direction = rig[view.camera]
                            .lens.unproject(view.observations[i].pixel.cast<double>())
                            .value_or(point.direction);
      const float inverse_range =
          view.camera == 0 && pose.inverse_range ? pose.inverse_range(point.direction) : 0;
      point.inverse_distance = std::isfinite(inverse_range) ? std::max(inverse_range, 0.0F) : 0;
    }
  }
}

Support check_against_flow(const Sketch& first, const Sketch& second, const Rig& rig) {
  constexpr double kFlowShare = 0.3;
  // A network that gives metres regresses its poses, and may be three degrees off when all is well.
  const double slack_rad = second.scale_source == ScaleSource::kNetwork ? 0.1 : 0.01;
  constexpr double kStillShare = 0.4;  // the rest of the tracks may be on things that move
  if (first.is_blank || second.is_blank) return Support::kContradicts;
  const SE3 motion = second.frame.odom_from_rig.inverse() * first.frame.odom_from_rig;
  std::vector<double> flows_rad, misses_rad;
  for (std::size_t index = 0; index < first.frame.views.size(); ++index) {
    const View& before = first.frame.views[index];
    const auto after = std::ranges::find(second.frame.views, before.camera, &View::camera);
    if (after == second.frame.views.end()) continue;
    const SE3& mount = rig[before.camera].rig_from_cam;
    const SE3 after_from_before = mount.inverse() * motion * mount;
    for (std::size_t i = 0; i < before.observations.size(); ++i) {
      const LandmarkId track = before.observations[i].landmark;
      const auto same = std::ranges::lower_bound(after->observations, track, {}, &Observation::landmark);
      if (same == after->observations.end() || same->landmark != track) continue;
      const AnchoredPoint& point = first.landmarks[index][i].point;
      const Vec3& seen =
          second.landmarks[after - second.frame.views.begin()][same - after->observations.begin()]
              .point.direction;
      flows_rad.push_back((seen - point.direction).norm());
      misses_rad.push_back(miss_rad(after_from_before, point, seen));
    }
  }
  if (std::ssize(flows_rad) < kMinInliers) return Support::kTooLittle;
  return quantile(std::move(misses_rad), kStillShare) < slack_rad + kFlowShare * median(std::move(flows_rad))
             ? Support::kAgrees
             : Support::kContradicts;
}

bool is_blank(const cv::Mat& pixels) {
  constexpr int kSide = 8;
  constexpr double kMinContrast = 4;  // in grey levels
  cv::Mat means;
  cv::resize(pixels, means, {kSide, kSide}, 0, 0, cv::INTER_AREA);
  if (means.channels() == 3) cv::cvtColor(means, means, cv::COLOR_BGR2GRAY);
  double darkest = 0;
  double brightest = 0;
  cv::minMaxLoc(means, &darkest, &brightest);
  return brightest - darkest < kMinContrast;
}

}  // namespace anyrig
