#include "optimize/bundle.hpp"

#include "geometry/lens_adjustment.hpp"

namespace anyrig {
namespace {

// The cost of an error term, linear in h = (direction, inverse distance). An error does not depend on the
// length of h, so its value is carried by the direction.
PointPrior term_prior(const ErrorTerm& term, double weight, const AnchoredPoint& point) {
  Eigen::Vector4d row;
  row << term.by_sight + term.value * point.direction, term.by_inverse_distance;
  return weight * row * row.transpose();
}

}  // namespace

PointPrior distance_prior(const AnchoredPoint& point, double inverse_distance_sigma) {
  const ErrorTerm term{0, -point.inverse_distance * point.direction, 1};
  return term_prior(term, 1 / (inverse_distance_sigma * inverse_distance_sigma), point);
}

PointPrior ray_prior(const Ray& ray, const Viewpoint& viewpoint, const AnchoredPoint& point) {
  const CauchyLoss loss;
  const Residual residual = residual_of(ray, viewpoint, point);
  PointPrior prior = PointPrior::Zero();
  for (const ErrorTerm& term : residual.bearing)
    prior += term_prior(term, loss.weight(residual.bearing_chi2()), point);
  if (ray.inverse_range_weight > 0) {
    prior += term_prior(residual.range, loss.weight(residual.range.value * residual.range.value), point);
  }
  return prior;
}

Lens Bundle::Camera::adjusted_lens() const {
  return internal.change.head<5>().isZero(0) ? lens : adjusted(lens, internal.change.head<5>());
}

SE3 Bundle::Camera::adjusted_mount(const SE3& rig_from_cam) const {
  return rig_from_cam * SE3(SO3::exp(mount.change.tail<3>()), mount.change.head<3>());
}

SE3 Bundle::world_from_rig_at(const View& view) const {
  const double delay_s = view.delay_s + (view.camera < 0 ? 0 : cameras[view.camera].internal.change[5]);
  const SE3& world_from_rig = poses[view.pose].world_from_rig;
  return delay_s == 0 ? world_from_rig : world_from_rig * SE3::exp(view.velocity * delay_s);
}

Viewpoint Bundle::viewpoint(const View& view) const {
  const SE3 rig_from_cam =
      view.camera < 0 ? view.rig_from_cam : cameras[view.camera].adjusted_mount(view.rig_from_cam);
  return Viewpoint(Similarity{world_from_rig_at(view), units_per_m()} * rig_from_cam, units_per_m());
}

}  // namespace anyrig
