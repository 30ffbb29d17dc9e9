#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "geometry/trajectory.hpp"
#include "pipeline/camera_report.hpp"

namespace anyrig {

struct Map;
class Store;

// What a solved map says of the runs under one name.
struct Robot {
  // Its poses in one of the map's worlds.
  struct Piece {
    int group = 0;
    Trajectory poses;
  };

  std::string name;
  int run = 0;  // its newest
  CameraReport cameras;
  std::vector<Piece> pieces;  // the largest first
};

// The robots of a merged map, or else the one of the newest run, with one camera's poses. `map` has been
// given all of the store's records, up to a solution.
std::vector<Robot> robots_of(const Map& map, const Store& store, int camera = 0);

// The robots whose largest pieces share a world, as indices; the largest group first.
std::vector<std::vector<int>> groups_of(std::span<const Robot> robots);

// Writes each one's trajectory, other pieces and rig, under its name.
void write_robots(const std::filesystem::path& folder, std::span<const Robot> robots);

}  // namespace anyrig
