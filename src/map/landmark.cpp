#include "map/landmark.hpp"

#include <Eigen/LU>

namespace anyrig {

Landmark operator*(const Similarity& target_from_source, Landmark landmark) {
  landmark.point = target_from_source * landmark.point;
  landmark.inverse_distance_sigma /= target_from_source.scale;
  auto& direction_from_patch = landmark.appearance.direction_from_patch;
  direction_from_patch =
      (target_from_source.rigid.so3().matrix().cast<float>() * direction_from_patch).eval();
  return landmark;
}

std::optional<Vec2f> Eye::pixel_of(const AnchoredPoint& point) const {
  const auto pixel = lens->project(viewpoint.cam_from_world * point.seen_from(viewpoint.centre));
  if (!pixel) return std::nullopt;
  return pixel->cast<float>();
}

bool Eye::sees(const AnchoredPoint& point, double margin_px) const {
  const auto pixel = pixel_of(point);
  return pixel && lens->contains(pixel->cast<double>(), margin_px);
}

std::optional<Vec3> Eye::direction_of(const Vec2f& pixel) const {
  const auto bearing = lens->unproject(pixel.cast<double>());
  if (!bearing) return std::nullopt;
  return viewpoint.cam_from_world.transpose() * *bearing;
}

std::optional<Placement> Eye::place(const AnchoredPoint& point, const Appearance& appearance) const {
  const Vec3 sight = viewpoint.cam_from_world * point.seen_from(viewpoint.centre);
  const auto pixel = lens->project(sight);
  if (!pixel) return std::nullopt;
  const Mat23 pixel_from_direction = lens->project_jacobian(sight) * viewpoint.cam_from_world;
  const Mat2f warp = pixel_from_direction.cast<float>() * appearance.direction_from_patch;
  if (!(warp.determinant() > 1e-3F)) return std::nullopt;  // seen edge-on or from behind
  return Placement{pixel->cast<float>(), warp};
}

std::optional<Appearance> Eye::capture(const AnchoredPoint& point, const Pyramid& pyramid, int level,
                                       const Vec2f& pixel) const {
  const auto bearing = lens->unproject(pixel.cast<double>());
  if (!bearing) return std::nullopt;
  const Mat23 jacobian = lens->project_jacobian(*bearing);
  const Eigen::Matrix<double, 3, 2> bearing_from_pixel =
      jacobian.transpose() * (jacobian * jacobian.transpose()).inverse();
  const double length = scale_of(level) * point.seen_from(viewpoint.centre).norm();
  return Appearance{cut_patch(pyramid, level, pixel),
                    (length * viewpoint.cam_from_world.transpose() * bearing_from_pixel).cast<float>()};
}

}  // namespace anyrig
