#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "geometry/trajectory.hpp"
#include "io/ply.hpp"
#include "pipeline/dense_pass.hpp"
#include "pipeline/robots.hpp"

namespace anyrig {

class Atlas;
class Store;

// Mapping runs beside the odometry, so these may add up to more than the run took.
struct StageTimes {
  double odometry_s = 0;
  double mapping_s = 0;
  double refinement_s = 0;
  double dense_s = 0;
};

// Adds its own lifetime to a total.
class StageTimer {
 public:
  explicit StageTimer(double& total_s) : total_s_(total_s) {}
  ~StageTimer() {
    total_s_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;

 private:
  double& total_s_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// What a map came to. Its cloud and scale are those of one world.
struct MapResults {
  int group = 0;  // that world's, in the atlas
  std::vector<ColouredPoint> cloud;
  ScaleSource scale_source = ScaleSource::kUnobservable;
  int keyframes = 0;
  int landmarks = 0;
  int loops = 0;
  int withdrawn_loops = 0;
  std::map<RejectionReason, int> rejected_loops;
  StageTimes times;
};

// What one robot's run came to. The world above is that of its first piece.
struct Results : MapResults {
  CameraReport cameras;
  std::vector<Trajectory> pieces;                           // each in a world of its own, the largest first
  bool in_earlier_map = false;                              // the first piece has that map's frame
  std::vector<std::vector<std::array<Vec3, 2>>> loop_ends;  // of each piece
};

// These are for an atlas that has been given all of the store's records, up to a solution and its depth.
MapResults map_results_of(const Atlas& atlas, const Robot& robot, const DenseProgress& progress = {});
Results results_of(const Atlas& atlas, Robot robot, const DenseProgress& progress = {});
// Of the newest run.
Results results_of(const Atlas& atlas, const Store& store, const DenseProgress& progress = {});

ScaleSource scale_source_of(const Map& map, int group);

// The positions that a group's loops join.
std::vector<std::array<Vec3, 2>> loop_ends_of(const Map& map, int group);

// Gives a new atlas all of a map's records. If its run was cut short, the atlas concludes it as that run
// would have.
void load_atlas(const std::filesystem::path& map_path, const Store& store, Atlas& atlas);

// A run's folder stands for its map.db.
std::filesystem::path map_path_of(const std::filesystem::path& run);

// Writes trajectory.tum, pieces/, cloud.ply and rig.yaml.
void write_results(const std::filesystem::path& folder, const Results& results);

}  // namespace anyrig
