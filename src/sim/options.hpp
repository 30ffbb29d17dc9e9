#pragma once

#include <optional>
#include <vector>

#include "sim/paths.hpp"
#include "sim/rigs.hpp"

namespace anyrig::sim {

enum class World : std::uint8_t { kStreets, kRoom, kCorridors };

// Times in seconds count from the start of the path.
struct TimeSpan {
  double from_s = 0;
  double until_s = 0;
};

// A sudden, lasting turn of a camera in its mount.
struct Knock {
  double time_s = 0;
  Vec3 rotation_deg = Vec3::Zero();
};

struct CameraOptions {
  std::optional<double> fps;        // else the rig's
  double phase_s = 0;               // when it first fires
  double clock_offset_s = 0;        // add this to its images' times to get the path's
  double drift_deg_per_sqrt_s = 0;  // a random walk of its mount about each axis
  std::vector<Knock> knocks;
  std::vector<TimeSpan> covered;  // it sees only black
};

struct SimulationOptions {
  World world = World::kStreets;
  Rig rig = named_rig("stereo");
  // Camera 0's poses, at any rate. If empty, the world's built-in path.
  Trajectory path;
  // The path that the world is built around, if not the one above: recordings with the same seed and layout
  // show the same world.
  Trajectory layout;
  std::uint64_t seed = 1;
  double fps = 10;
  std::vector<CameraOptions> cameras;  // may be shorter than the rig
  bool depth = false;                  // for camera 0

  double noise_grey = 0;          // standard deviation
  double exposure_stops = 0;      // how far each camera's gain wanders and jumps, either way
  double dropped_share = 0;       // of each camera's images, at random
  double traffic_per_s = 0;       // cars or people that pass the rig
  std::vector<double> lorries_s;  // when one crosses in front of camera 0
};

// The path that suits a world. Without a length, one of a few hundred frames at most.
Trajectory built_in_path(World world, std::optional<double> length_m, std::uint64_t seed);

// The options with their path, layout and cameras filled in. Throws Error if they make no sense.
SimulationOptions completed(SimulationOptions options);

}  // namespace anyrig::sim
