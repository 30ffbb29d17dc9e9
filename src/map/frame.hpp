#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "geometry/rig.hpp"
#include "map/landmark.hpp"
#include "map/place_descriptor.hpp"
#include "optimize/bundle.hpp"
#include "optimize/pose_fit.hpp"
#include "vision/descriptor.hpp"

namespace anyrig {

// A landmark in an image.
struct Observation {
  LandmarkId landmark = 0;
  Vec2f pixel;
  Vec3f whitening;                // (a, b, c): a pixel error (x, y) is (a x + b y, c y) standard deviations
  float inverse_range_per_m = 0;  // from a depth image, or 0

  Observation() = default;
  Observation(LandmarkId id, const Vec2f& where, const Mat2f& covariance);
};

// Empty if no direction reaches the pixel.
std::optional<Ray> ray_of(const Observation& observation, const Lens& lens);

// What is kept of one image.
struct View {
  int camera = 0;
  TimeNs time_ns = 0;
  SE3 rig_from_cam;  // the calibration in force, in metres
  std::vector<Observation> observations;
  std::vector<Descriptor> descriptors;  // on keyframes: one for each observation, or none
  std::optional<PlaceDescriptor> place;
  std::vector<float> embedding;  // beside `place`: a unit vector from the run's place model, if it has one
  std::string picture;           // on keyframes: a small JPEG of the whole image, if a network needs one
};

// Images from different cameras that were taken near one time, and the rig's state at that time.
struct Frame {
  TimeNs time_ns = 0;
  SE3 odom_from_rig;
  Vec6 velocity = Vec6::Zero();  // the rig's twist per second, in its own frame
  double units_per_m = 1;        // differs from 1 where the scale is not measured directly
  std::vector<View> views;

  void transform(const Similarity& target_from_odom);
  // Transforms it so that the rig comes to lie at a given pose, in a given unit.
  void move_to(const Similarity& target_from_rig);

  // The rig's motion from the frame's time to another.
  SE3 motion_until(TimeNs other_ns) const;
  SE3 rig_from_view(const View& view) const;
  std::vector<SE3> rig_from_views() const;
  Eye eye(const View& view, const Rig& rig) const;
  Bundle::View bundle_view(int pose, const View& view) const;
};

struct PointEstimate {
  AnchoredPoint point;
  double inverse_distance_sigma = 0;
};
using PointLookup = std::function<std::optional<PointEstimate>(LandmarkId)>;

// The frame's observations of the landmarks that `lookup` knows.
std::vector<PoseConstraint> constraints_of(const Frame& frame, const Rig& rig, const PointLookup& lookup);

// Errors beyond this many standard deviations are taken for mistakes.
constexpr double kOutlierError = 6;
// A pose needs this many landmarks that agree on it.
constexpr int kMinInliers = 12;

// Solves the frame's pose again, starting from where it is. Empty if too few landmarks agree.
std::optional<PoseFit> solve_again(const Frame& frame, const Rig& rig, const PointLookup& lookup);

}  // namespace anyrig
