#include "sim/options.hpp"

#include <sstream>
#include <string>

#include "geometry/error.hpp"

namespace anyrig::sim {
namespace {

constexpr double kLongestS = 1e6;
constexpr double kMostFrames = 1e7;

[[noreturn]] void refuse(const std::string& complaint) { throw Error("cannot simulate: " + complaint); }

void check_range(const std::string& name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  std::ostringstream complaint;
  complaint << name << " is " << value << "; give a number from " << low << " to " << high;
  refuse(complaint.str());
}

void check_path(const Trajectory& path, const std::string& name) {
  double length_m = 0;
  for (std::size_t i = 1; i < path.size(); ++i) {
    if (path[i].time_ns <= path[i - 1].time_ns) {
      refuse("pose " + std::to_string(i + 1) + " of the " + name +
             " is no later than the one before; remove it");
    }
    length_m += (path[i].world_from_rig.translation() - path[i - 1].world_from_rig.translation()).norm();
  }
  check_range("the " + name + "'s length in metres", length_m, 0, 1e5);
}

void check_camera(const SimulationOptions& options, std::size_t index) {
  const CameraOptions& camera = options.cameras[index];
  const std::string its = "camera " + std::to_string(index) + "'s ";
  const double duration_s = to_seconds(options.path.back().time_ns - options.path.front().time_ns);
  const double fps = camera.fps.value_or(options.fps);
  check_range(its + "frame rate", fps, 1e-3, 1e4);
  check_range(its + "number of frames", fps * duration_s, 0, kMostFrames);
  check_range(its + "phase", camera.phase_s, 0, duration_s);
  check_range(its + "clock offset", camera.clock_offset_s, -kLongestS, kLongestS);
  check_range(its + "drift", camera.drift_deg_per_sqrt_s, 0, 10);
  for (const Knock& knock : camera.knocks) check_range(its + "knock", knock.rotation_deg.norm(), 0, 180);
  for (const TimeSpan& span : camera.covered)
    check_range(its + "time covered", span.until_s - span.from_s, 0, INFINITY);
  if (index == 0 &&
      (camera.clock_offset_s != 0 || camera.drift_deg_per_sqrt_s != 0 || !camera.knocks.empty())) {
    refuse("camera 0 defines the rig's clock and frame; give clock offsets, drift and knocks to the others");
  }
}

}  // namespace

Trajectory built_in_path(World world, std::optional<double> length_m, std::uint64_t seed) {
  if (world == World::kRoom) return room_path(length_m.value_or(25), seed);
  if (world == World::kCorridors) return corridors_path(length_m.value_or(100), seed);
  return drive_path(length_m.value_or(100), seed);
}

SimulationOptions completed(SimulationOptions options) {
  if (options.path.empty()) options.path = built_in_path(options.world, std::nullopt, options.seed);
  if (options.layout.empty()) options.layout = options.path;
  check_path(options.path, "path");
  check_path(options.layout, "layout");

  check_range("the number of cameras", static_cast<double>(options.rig.size()), 1, kMaxCameras);
  if (options.cameras.size() > options.rig.size())
    refuse("there are options for more cameras than the rig has");
  options.cameras.resize(options.rig.size());
  for (std::size_t index = 0; index < options.cameras.size(); ++index) check_camera(options, index);

  check_range("the noise", options.noise_grey, 0, 255);
  check_range("the change of exposure", options.exposure_stops, 0, 8);
  check_range("the share of dropped images", options.dropped_share, 0, 0.99);
  check_range("the traffic", options.traffic_per_s, 0, 10);
  for (const double time_s : options.lorries_s) check_range("a lorry's time", time_s, 0, kLongestS);
  return options;
}

}  // namespace anyrig::sim
