#pragma once

#include <optional>
#include <vector>

#include "optimize/residual.hpp"

namespace anyrig {

// What is known of a point apart from a bundle's measurements: the cost h' P h of h = (direction, inverse distance).
using PointPrior = Eigen::Matrix4d;

PointPrior distance_prior(const AnchoredPoint& point, double inverse_distance_sigma);

// A ray from a camera that will not move again.
PointPrior ray_prior(const Ray& ray, const Viewpoint& viewpoint, const AnchoredPoint& point);

// Rig poses and points, and what ties them together.
struct Bundle {
  struct Pose {
    SE3 world_from_rig;
    bool fixed = false;
  };
  // One image: world_from_cam = world_from_rig * motion * rig_from_cam, the last scaled by units_per_m.
  struct View {
    int pose = 0;
    SE3 motion;  // of the rig, from the pose's time to the image's
    SE3 rig_from_cam;
  };
  struct Point {
    AnchoredPoint point;
    const PointPrior* prior = nullptr;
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

  std::vector<Pose> poses;
  std::vector<View> views;
  std::vector<Point> points;
  std::vector<Measurement> measurements;
  std::vector<Link> links;

  // The length of a metre. With a sigma it is a variable under that prior, and the sigma is updated too.
  double units_per_m = 1;
  std::optional<double> units_per_m_sigma;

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
