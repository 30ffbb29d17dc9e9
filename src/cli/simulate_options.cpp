#include "cli/simulate_options.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/error.hpp"
#include "io/calibration.hpp"
#include "io/tum.hpp"

namespace anyrig {
namespace {

sim::World world_named(const std::string& name) {
  if (name == "room") return sim::World::kRoom;
  return name == "corridors" ? sim::World::kCorridors : sim::World::kStreets;
}

Rig choose_rig(const SimulateArguments& arguments, sim::World world) {
  const std::string name = arguments.rig.value_or(world == sim::World::kStreets ? "kitti-360" : "handheld");
  const bool is_file =
      std::filesystem::is_regular_file(name) || name.find_first_of("./") != std::string::npos;
  return sim::resized(
      is_file ? read_calibration(std::array{std::filesystem::path(name)}) : sim::named_rig(name),
      arguments.size);
}

Trajectory first_part(Trajectory path, double length_m) {
  std::size_t count = 1;
  for (; count < path.size() && length_m > 0; ++count) {
    length_m -=
        (path[count].world_from_rig.translation() - path[count - 1].world_from_rig.translation()).norm();
  }
  path.resize(count);
  return path;
}

void choose_path(const SimulateArguments& arguments, sim::SimulationOptions& options) {
  if ((arguments.path || arguments.layout) && options.world == sim::World::kCorridors) {
    throw Error("the corridors are fixed and have their own path; leave out --path and --layout");
  }
  if (!(arguments.length_m.value_or(1) > 0)) throw Error("--length must be a positive number of metres");
  if (arguments.path) {
    options.layout = read_trajectory(*arguments.path);
    options.path = first_part(options.layout, arguments.length_m.value_or(INFINITY));
  } else if (arguments.loop) {
    if (options.world != sim::World::kStreets) throw Error("--loop is a drive; use it with --world streets");
    options.path = sim::loop_path(arguments.length_m.value_or(300), arguments.seed);
  } else {
    options.path = sim::built_in_path(options.world, arguments.length_m, arguments.seed);
  }
  if (arguments.layout) options.layout = read_trajectory(*arguments.layout);
}

std::vector<sim::CameraOptions> choose_cameras(const SimulateArguments& arguments, std::size_t count) {
  std::vector<sim::CameraOptions> cameras(count);
  const auto set_each = [&](const std::string& flag, const std::vector<double>& values, auto field) {
    if (!values.empty() && values.size() != count) {
      throw Error(flag + " has " + std::to_string(values.size()) + " values; give one for each of the " +
                  std::to_string(count) + " cameras");
    }
    for (std::size_t i = 0; i < values.size(); ++i) cameras[i].*field = values[i];
  };
  const auto camera_for = [&](const std::string& flag, double index) -> sim::CameraOptions& {
    if (!(index >= 0 && index < static_cast<double>(count) && index == std::floor(index))) {
      throw Error(flag + " must start with a camera from 0 to " + std::to_string(count - 1));
    }
    return cameras[static_cast<std::size_t>(index)];
  };

  set_each("--fps", arguments.fps.size() == 1 ? std::vector(count, arguments.fps[0]) : arguments.fps,
           &sim::CameraOptions::fps);
  set_each("--phase", arguments.phases_s, &sim::CameraOptions::phase_s);
  set_each("--clock-offset", arguments.clock_offsets_s, &sim::CameraOptions::clock_offset_s);
  for (std::size_t i = 1; i < count; ++i) cameras[i].drift_deg_per_sqrt_s = arguments.drift_deg_per_sqrt_s;
  for (const auto& [camera, from_s, until_s] : arguments.covers) {
    camera_for("--cover", camera).covered.push_back({from_s, until_s});
  }
  for (const auto& [camera, time_s, x, y, z] : arguments.knocks) {
    camera_for("--knock", camera).knocks.push_back({time_s, {x, y, z}});
  }
  return cameras;
}

// File names cannot hold negative times, so the path starts whole seconds later if need be.
void keep_times_positive(sim::SimulationOptions& options) {
  double lag_s = 0;
  for (const sim::CameraOptions& camera : options.cameras) lag_s = std::max(lag_s, camera.clock_offset_s);
  const double delay_s = std::ceil(std::max(0.0, lag_s - to_seconds(options.path.front().time_ns)));
  for (TimedPose& pose : options.path) pose.time_ns += sim::to_nanoseconds(delay_s);
}

}  // namespace

sim::SimulationOptions simulation_options(const SimulateArguments& arguments) {
  const sim::World world = world_named(arguments.world);
  sim::SimulationOptions options{.world = world,
                                 .rig = choose_rig(arguments, world),
                                 .seed = arguments.seed,
                                 .depth = arguments.depth,
                                 .noise_grey = arguments.noise_grey,
                                 .exposure_stops = arguments.exposure_stops,
                                 .dropped_share = arguments.dropped_share,
                                 .traffic_per_s = arguments.traffic_per_s,
                                 .lorries_s = arguments.lorries_s};
  options.cameras = choose_cameras(arguments, options.rig.size());
  choose_path(arguments, options);
  keep_times_positive(options);
  return options;
}

}  // namespace anyrig
