#pragma once

#include <optional>
#include <vector>

#include "geometry/lens.hpp"
#include "optimize/residual.hpp"

namespace anyrig {

// What is known of a point apart from a bundle's measurements: the cost h' P h of h = (direction, inverse
// distance).
using PointPrior = Eigen::Matrix4d;

PointPrior distance_prior(const AnchoredPoint& point, double inverse_distance_sigma);

// A ray from a camera that will not move again.
PointPrior ray_prior(const Ray& ray, const Viewpoint& viewpoint, const AnchoredPoint& point);

// Up to six numbers that many measurements share, each under a Gaussian prior. A sigma of 0 holds one fixed.
struct SharedBlock {
  Vec6 prior_sigma = Vec6::Zero();
  Vec6 change = Vec6::Zero();  // from the prior's mean
  Vec6 sigma = Vec6::Zero();   // a result

  bool is_free() const { return !prior_sigma.isZero(0); }
};

// Rig poses and points, and what ties them together.
struct Bundle {
  struct Pose {
    SE3 world_from_rig;
    bool fixed = false;
  };
  // One image, taken `delay_s` after its pose's time.
  struct View {
    int pose = 0;
    SE3 rig_from_cam;  // in metres
    Vec6 velocity = Vec6::Zero();
    double delay_s = 0;
    int camera = -1;  // if its calibration is to be refined
  };
  struct Point {
    AnchoredPoint point;
    const PointPrior* prior = nullptr;
    int host = -1;  // a pose that carries the anchor along, for steps that move the map far
    double inverse_distance_sigma = 0;  // a result, for known poses
  };
  struct Measurement {
    int view = 0;
    int point = 0;
    Ray ray;
    float error = 0;  // a result: the bearing's, in standard deviations
  };
  // A measured motion, with the information of a twist in the second pose's frame.
  struct Link {
    int first = 0;
    int second = 0;
    SE3 first_from_second;
    Mat6 information;
  };
  struct Camera {
    Lens lens;             // as it was when the measurements' rays were made; the rays follow its changes
    SharedBlock internal;  // a LensStep, then seconds to add to the camera's clock
    SharedBlock mount;     // a shift in metres and a turn, in the camera's own axes

    Lens adjusted_lens() const;
    SE3 adjusted_mount(const SE3& rig_from_cam) const;
  };

  std::vector<Pose> poses;
  std::vector<View> views;
  std::vector<Point> points;
  std::vector<Measurement> measurements;
  std::vector<Link> links;
  std::vector<Camera> cameras;

  // The length of a metre is this plus the first number of `unit`.
  double prior_units_per_m = 1;
  SharedBlock unit;
  double units_per_m() const { return prior_units_per_m + unit.change[0]; }

  // The rig's pose when the view's image was taken.
  SE3 world_from_rig_at(const View& view) const;
  Viewpoint viewpoint(const View& view) const;
};

struct BundleOptions {
  int max_steps = 10;
  double min_gain = 1e-3;  // stops when a step lowers the cost by a smaller share
  CauchyLoss loss;
};

// Levenberg-Marquardt, with the points eliminated by Schur complement. Returns the final cost.
double adjust(Bundle& bundle, const BundleOptions& options);

}  // namespace anyrig
