#include "sim/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "geometry/upright.hpp"
#include "sim/renderer.hpp"
#include "sim/scene.hpp"
#include "sim/sensor.hpp"
#include "sim/traffic.hpp"
#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kRadPerDeg = std::numbers::pi / 180;

// Each use of chance has a sequence of its own, so that one option does not reshuffle the others.
enum Stream : std::uint8_t { kWorld, kTraffic, kExposure, kNoise, kDrops, kDrift };

// Scenes have y down, and lie near the origin, where floats are precise. A path may use any axis for down.
SE3 find_scene_from_world(const SimulationOptions& options) {
  if (options.world == World::kCorridors) return {};
  return SE3(find_upright_from_world(options.layout), Vec3::Zero()) *
         SE3::trans(-options.layout.front().world_from_rig.translation());
}

Trajectory transformed(const SE3& scene_from_world, Trajectory path) {
  for (TimedPose& pose : path) pose.world_from_rig = scene_from_world * pose.world_from_rig;
  return path;
}

Mesh build_world(World world, const Trajectory& layout, const Random& random) {
  if (world == World::kCorridors) return build_corridors(random);
  constexpr double kSpacingM = 0.1;
  std::vector<Point> route{layout.front().world_from_rig.translation()};
  for (std::size_t i = 1; i < layout.size(); ++i) {
    const TimeNs span_ns = layout[i].time_ns - layout[i - 1].time_ns;
    const Vec3 chord = layout[i].world_from_rig.translation() - layout[i - 1].world_from_rig.translation();
    const auto steps = static_cast<TimeNs>(chord.norm() / kSpacingM) + 1;
    for (TimeNs step = 1; step <= steps; ++step) {
      route.push_back(pose_at(layout, layout[i - 1].time_ns + span_ns / steps * step).translation());
    }
  }
  return world == World::kRoom ? build_room(route, random) : build_streets(route, random);
}

// One press of one camera's shutter.
struct Shot {
  TimeNs time_ns;  // on the camera's clock
  int camera;
  double elapsed_s;  // truly, since the start of the path
  Vec3 drift_deg;
};

std::vector<Shot> schedule(const SimulationOptions& options) {
  const TimeNs start_ns = options.path.front().time_ns;
  std::vector<Shot> shots;
  for (int index = 0; index < std::ssize(options.cameras); ++index) {
    const CameraOptions& camera = options.cameras[index];
    const double fps = camera.fps.value_or(options.fps);
    Random drops = Random(options.seed).fork(kDrops).fork(index);
    Random drift = Random(options.seed).fork(kDrift).fork(index);
    Vec3 drift_deg = Vec3::Zero();
    for (int frame = 0;; ++frame) {
      const double elapsed_s = camera.phase_s + frame / fps;
      if (to_nanoseconds(elapsed_s) > options.path.back().time_ns - start_ns) break;
      const TimeNs time_ns = start_ns + to_nanoseconds(elapsed_s) - to_nanoseconds(camera.clock_offset_s);
      if (!drops.chance(options.dropped_share)) shots.push_back({time_ns, index, elapsed_s, drift_deg});
      for (double& angle_deg : drift_deg)
        angle_deg += camera.drift_deg_per_sqrt_s / std::sqrt(fps) * drift.normal();
    }
  }
  std::ranges::sort(shots, {}, [](const Shot& shot) { return std::pair(shot.time_ns, shot.camera); });
  return shots;
}

}  // namespace

struct Simulation::State {
  explicit State(SimulationOptions given)
      : options(completed(std::move(given))),
        scene_from_world(find_scene_from_world(options)),
        scene_path(transformed(scene_from_world, options.path)),
        still_scene(
            build_world(options.world, transformed(scene_from_world, options.layout), random(kWorld))),
        shots(schedule(options)) {
    for (const Camera& camera : options.rig) {
      // Cameras with the same lens share its table of bearings.
      const auto twin = static_cast<std::size_t>(
          std::ranges::find(options.rig, camera.lens.intrinsics(),
                            [](const Camera& other) { return other.lens.intrinsics(); }) -
          options.rig.begin());
      renderers.push_back(twin < renderers.size() ? renderers[twin] : Renderer(camera.lens));
    }
    for (const Shot& shot : shots) {
      if (shot.camera == 0) truth.push_back({shot.time_ns, pose_at(options.path, shot.time_ns)});
    }
  }

  Random random(Stream stream) const { return Random(options.seed).fork(stream); }

  SO3 mount_error(const Shot& shot) const {
    Vec3 rotation_deg = shot.drift_deg;
    for (const Knock& knock : options.cameras[shot.camera].knocks) {
      if (shot.elapsed_s >= knock.time_s) rotation_deg += knock.rotation_deg;
    }
    return SO3::exp(kRadPerDeg * rotation_deg);
  }

  SE3 scene_from_cam(const Shot& shot) const {
    return pose_at(scene_path, scene_path.front().time_ns + to_nanoseconds(shot.elapsed_s)) *
           options.rig[shot.camera].rig_from_cam * SE3(mount_error(shot).inverse(), Vec3::Zero());
  }

  // One of the renderer's two pictures, or zeros from a covered camera.
  cv::Mat render(const Shot& shot, decltype(&Renderer::radiance) picture) const {
    const auto covers = [&](const TimeSpan& span) {
      return shot.elapsed_s >= span.from_s && shot.elapsed_s < span.until_s;
    };
    if (std::ranges::any_of(options.cameras[shot.camera].covered, covers)) {
      const Lens& lens = options.rig[shot.camera].lens;
      return cv::Mat::zeros(lens.height(), lens.width(), CV_32F);
    }
    const Scene scene(traffic_at(shot.elapsed_s, scene_path, options, random(kTraffic)), still_scene);
    return (renderers[shot.camera].*picture)(scene, scene_from_cam(shot));
  }

  cv::Mat pixels(const Shot& shot) const {
    return expose(render(shot, &Renderer::radiance),
                  exposure_gain(options.exposure_stops, shot.elapsed_s, random(kExposure).fork(shot.camera)),
                  options.noise_grey, random(kNoise).fork(shot.camera).fork(shot.time_ns));
  }

  SimulationOptions options;
  SE3 scene_from_world;
  Trajectory scene_path;
  Scene still_scene;
  std::vector<Shot> shots;
  std::vector<Renderer> renderers;
  Trajectory truth;
};

Simulation::Simulation(SimulationOptions options) : state_(std::make_shared<State>(std::move(options))) {}

const Rig& Simulation::rig() const { return state_->options.rig; }

const Trajectory& Simulation::truth() const { return state_->truth; }

SO3 Simulation::mount_error(int camera, TimeNs time_ns) const {
  const auto& shots = state_->shots;
  for (auto shot = std::ranges::upper_bound(shots, time_ns, {}, &Shot::time_ns); shot != shots.begin();) {
    if ((--shot)->camera == camera) return state_->mount_error(*shot);
  }
  return {};
}

std::size_t Simulation::image_count() const { return state_->shots.size(); }

std::optional<Image> Simulation::next() {
  if (next_ == state_->shots.size()) return std::nullopt;
  const Shot& shot = state_->shots[next_++];
  Image image{.camera = shot.camera, .time_ns = shot.time_ns, .pixels = [state = state_, &shot] {
                return state->pixels(shot);
              }};
  if (state_->options.depth && shot.camera == 0) {
    image.depth_m = [state = state_, &shot] { return state->render(shot, &Renderer::depth_m); };
    image.depth_time_ns = shot.time_ns;
  }
  return image;
}

}  // namespace anyrig::sim
