#pragma once

#include <map>
#include <random>

#include <opencv2/core.hpp>

#include "calibration/degree.hpp"
#include "geometry/statistics.hpp"
#include "learned/geometry_network.hpp"
#include "learned/picture.hpp"
#include "learned/window_calibration.hpp"
#include "sim/simulation.hpp"

namespace anyrig {

// A simulated recording, rendered once.
struct KnownFootage {
  explicit KnownFootage(sim::SimulationOptions options) {
    options.depth = true;
    sim::Simulation simulation(options);
    path = sim::completed(options).path;
    rig = simulation.rig();
    truth = simulation.truth();
    while (std::optional<Image> image = simulation.next()) {
      if (image->camera == 0) depth_m[image->time_ns] = std::exchange(image->depth_m, nullptr);
      image->pixels = [pixels = image->pixels()] { return pixels; };
      images.push_back(std::move(*image));
    }
  }

  // For a run that does not know the calibration, but for the spacing of two cameras.
  Rig placeholder() const {
    const StreamInfo stream{rig[0].lens.width(), rig[0].lens.height()};
    return placeholder_rig(std::array{stream, stream}, rig[1].rig_from_cam.translation().norm());
  }

  // The images once more, as for DenseOptions.
  auto replay() const {
    return [next = images.begin(), end = images.end()]() mutable {
      return next == end ? std::nullopt : std::optional(*next++);
    };
  }

  Rig rig;
  Trajectory path;
  Trajectory truth;
  std::vector<Image> images;
  std::map<TimeNs, std::function<cv::Mat()>> depth_m;  // of camera 0
};

// How a network spoils the truth. Each is a standard deviation, but for the first.
struct Faults {
  double focal_error = 0.1;
  // Of a window.
  double focal_scatter = 0.02;
  double log_scale = 0.3;
  double bend_rad = 0.3 * kDegree;  // from its first view to its last, about each axis
  double stretch = 0.03;            // of its unit, likewise
  double depth_warp = 0.03;         // from the middle of an image to each edge
  // Of a view.
  double turn_rad = 0.05 * kDegree;
  double shift = 0.001;  // in distances to the scene
  double depth_noise = 0.01;

  int seed = 1;
  std::function<bool(TimeNs, bool is_side_window)> raves;  // a view gets a pose and depth at random
  std::size_t max_views = 1000;                            // that fit into its memory
};

// Takes a geometry network's place. It looks up the truth by an image's time, and sees it through a wrong
// lens: each pose is the one that best explains the true pixels under that.
class StandIn : public GeometryNetwork {
 public:
  StandIn(const KnownFootage& footage, Faults faults, Habits habits = {32, 4})
      : footage_(footage), faults_(std::move(faults)), habits_(habits) {
    const Lens& lens = footage.rig[0].lens;
    pinhole_ = InputView(lens, StandIn::input_size({lens.width(), lens.height()})).pinhole();
  }

  int encoded = 0;
  int side_windows = 0;

  Habits habits() const override { return habits_; }
  cv::Size input_size(cv::Size original) const override {
    return {224, 224 * original.height / original.width};
  }
  void reset() override {}

  Encoding encode(const Input& input) override {
    ++encoded;
    const auto sight = std::make_shared<Sight>(Sight{
        input.time_ns, sim::pose_at(footage_.path, input.time_ns) * footage_.rig[input.camera].rig_from_cam,
        cv::Mat1f(input.bgr.size(), 0)});
    if (input.camera != 0) return sight;
    const cv::Mat1f depth_m = footage_.depth_m.at(input.time_ns)();
    std::vector<float> known;
    for (int y = 0; y < input.bgr.rows; ++y) {
      for (int x = 0; x < input.bgr.cols; ++x) {
        const Vec2 pixel = *footage_.rig[0].lens.project(point_at(pinhole_, x, y, 1));
        sight->depth_m(y, x) = depth_m(std::clamp(cvRound(pixel.y()), 0, depth_m.rows - 1),
                                       std::clamp(cvRound(pixel.x()), 0, depth_m.cols - 1));
        if (sight->depth_m(y, x) > 0) known.push_back(sight->depth_m(y, x));
      }
    }
    sight->scene_m = known.empty() ? 0 : median(std::move(known));
    return sight;
  }

  std::vector<Output> advance(std::span<const Encoding> views, int /*overlap*/) override {
    return answer(views, false);
  }
  std::vector<Output> infer(std::span<const Encoding> views) override {
    ++side_windows;
    return answer(views, true);
  }

 private:
  struct Sight {
    TimeNs time_ns;
    SE3 world_from_cam;
    cv::Mat1f depth_m;
    double scene_m = 0;  // 0 without depth
  };

  static Vec3 point_at(const Intrinsics& lens, double x, double y, double depth) {
    return depth * Vec3((x - lens.cx) / lens.fx, (y - lens.cy) / lens.fy, 1);
  }

  // Like a network, it makes up a small step between views that have nothing in common.
  SE3 perceived_step(const Sight& from, const Sight& to, const Lens& assumed) const {
    constexpr int kStride = 9;
    const SE3 step = from.world_from_cam.inverse() * to.world_from_cam;
    const Lens lens(pinhole_);
    std::vector<PoseConstraint> constraints;
    for (int y = 0; y < from.depth_m.rows; y += kStride) {
      for (int x = 0; x < from.depth_m.cols; x += kStride) {
        const double depth_m = from.depth_m(y, x);
        const auto pixel = lens.project(step.inverse() * point_at(pinhole_, x, y, depth_m));
        if (depth_m == 0 || !pixel || !lens.contains(*pixel)) continue;
        const Vec3 point = point_at(assumed.intrinsics(), x, y, depth_m);
        constraints.push_back({0,
                               *ray_of({0, pixel->cast<float>(), Mat2f::Identity()}, assumed),
                               {Vec3::Zero(), point.normalized(), 1 / point.norm()}});
      }
    }
    if (constraints.size() < 10 || step.translation().norm() > 2 * from.scene_m)
      return SE3::transZ(0.1 * from.scene_m);
    return fit_pose(constraints, std::array{SE3()}, step, 20).world_from_rig;
  }

  std::vector<Output> answer(std::span<const Encoding> views, bool is_side_window) const {
    if (views.size() > faults_.max_views) throw OutOfMemory("the stand-in is full");
    const auto sight = [&](std::size_t i) -> const Sight& {
      return *static_cast<const Sight*>(views[i].get());
    };
    cv::RNG random(std::mt19937_64(faults_.seed + sight(0).time_ns + 3 * sight(views.size() - 1).time_ns)());
    const auto random_vector = [&](double sigma) {
      return Vec3{random.gaussian(sigma), random.gaussian(sigma), random.gaussian(sigma)};
    };
    Intrinsics assumed = pinhole_;
    assumed.fy = assumed.fx *= 1 + faults_.focal_error + random.gaussian(faults_.focal_scatter);
    const double unit = 0.05 * std::exp(random.gaussian(faults_.log_scale));
    const Vec3 bend = random_vector(faults_.bend_rad) / static_cast<double>(views.size());
    const double stretch = random.gaussian(faults_.stretch) / static_cast<double>(views.size());
    const Vec3 warp = random_vector(faults_.depth_warp);

    std::vector<SE3> poses;
    std::vector<Output> outputs;
    for (std::size_t i = 0; i < views.size(); ++i) {
      const double scale = unit * std::exp(stretch * static_cast<double>(i));
      std::size_t near = 0;
      const auto gap = [&](std::size_t other) {
        return (sight(other).world_from_cam.inverse() * sight(i).world_from_cam).log().norm();
      };
      for (std::size_t other = 1; other < i; ++other)
        near = sight(other).scene_m > 0 && gap(other) < gap(near) ? other : near;
      const SE3 step = Similarity{SE3(), scale} * perceived_step(sight(near), sight(i), Lens(assumed));
      poses.push_back(i == 0 ? SE3()
                             : poses[near] * step *
                                   SE3(SO3::exp(bend * static_cast<double>(i - near)), Vec3::Zero()));
      const SE3 noise{SO3::exp(random_vector(faults_.turn_rad)),
                      random_vector(faults_.shift * scale * sight(near).scene_m)};
      Output output{poses.back() * noise, assumed, sight(i).depth_m.clone()};
      for (int y = 0; y < output.depth.rows && sight(i).scene_m > 0; ++y) {
        for (int x = 0; x < output.depth.cols; ++x) {
          const Vec2 place(x / assumed.cx - 1, y / assumed.cy - 1);
          output.depth(y, x) *=
              static_cast<float>(scale * std::exp(warp.dot(Vec3(place.x(), place.y(), place.prod())) +
                                                  random.gaussian(faults_.depth_noise)));
        }
      }
      if (faults_.raves && faults_.raves(sight(i).time_ns, is_side_window)) {
        output.window_from_cam = SE3(SO3::exp(random_vector(0.2)), random_vector(0.3));
        random.fill(output.depth, cv::RNG::UNIFORM, 0.5, 2);
      }
      outputs.push_back(std::move(output));
    }
    return outputs;
  }

  const KnownFootage& footage_;
  Faults faults_;
  Habits habits_;
  Intrinsics pinhole_;  // the true one of its input
};

}  // namespace anyrig
