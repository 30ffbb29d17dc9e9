#include "geometry/absolute_pose.hpp"

#include "geometry/p3p.hpp"
#include "geometry/ransac.hpp"

namespace anyrig {
namespace {

// A sighting as a ray in the rig's frame, where one pose serves every camera.
struct Ray {
  Vec3 point;
  Vec3 origin;
  Vec3 direction;
};

// The rotation is a matrix, which moves points faster than a quaternion.
struct RigFromWorld {
  Mat3 rotation;
  Vec3 translation;
};

// The squared sine of the angle between the ray and its point.
double squared_error(const RigFromWorld& pose, const Ray& ray) {
  const Vec3 offset = pose.rotation * ray.point + pose.translation - ray.origin;
  const double along = offset.dot(ray.direction);
  return 1 - along * std::abs(along) / offset.squaredNorm();
}

}  // namespace

std::optional<AbsolutePose> estimate_absolute_pose(std::span<const PointSighting> sightings,
                                                   std::span<const SE3> rig_from_cams, double threshold_rad,
                                                   int max_trials) {
  constexpr int kSampleSize = 3;
  constexpr int kMinTrials = 30;
  if (sightings.size() <= kSampleSize) return std::nullopt;

  std::vector<Ray> rays;
  rays.reserve(sightings.size());
  std::vector<std::vector<int>> rays_of_camera(rig_from_cams.size());
  for (const PointSighting& sighting : sightings) {
    rays_of_camera.at(sighting.camera).push_back(static_cast<int>(rays.size()));
    const SE3& rig_from_cam = rig_from_cams[sighting.camera];
    rays.push_back({sighting.point, rig_from_cam.translation(), rig_from_cam.so3() * sighting.bearing});
  }

  const double max_squared_error = std::pow(std::sin(threshold_rad), 2);
  Ransac ransac(static_cast<int>(rays.size()), {kSampleSize, max_squared_error, kMinTrials, max_trials});
  const auto propose = [&] {
    std::vector<RigFromWorld> poses;
    const std::vector<int>& pool = rays_of_camera[sightings[ransac.draw_one(rays.size())].camera];
    if (pool.size() < kSampleSize) return poses;
    const auto [i, j, k] = ransac.draw<kSampleSize>(pool.size());
    const Ray& a = rays[pool[i]];
    const Ray& b = rays[pool[j]];
    const Ray& c = rays[pool[k]];
    for (const SE3& pose : solve_p3p({a.point, b.point, c.point}, {a.direction, b.direction, c.direction})) {
      poses.push_back({pose.rotationMatrix(), pose.translation() + a.origin});
    }
    return poses;
  };
  const auto best =
      ransac.run(propose, [&](const RigFromWorld& pose, int i) { return squared_error(pose, rays[i]); });
  // Any three sightings agree with their own pose.
  if (best.empty() || best.front().inlier_count <= kSampleSize) return std::nullopt;

  const RigFromWorld& pose = best.front().model;
  AbsolutePose result{
      SE3(Eigen::Quaterniond(pose.rotation), pose.translation).inverse(), {}, best.front().inlier_count};
  for (const Ray& ray : rays) result.inliers.push_back(squared_error(pose, ray) < max_squared_error);
  return result;
}

}  // namespace anyrig
