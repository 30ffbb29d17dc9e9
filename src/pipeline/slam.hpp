#pragma once

#include <filesystem>
#include <future>
#include <optional>
#include <vector>

#include <tbb/task_group.h>

#include "atlas/atlas.hpp"
#include "map/store.hpp"
#include "odometry/odometry.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

struct SlamOptions {
  std::optional<std::filesystem::path> earlier_map;  // a map.db to start in; it is only read
  bool odometry_only = false;                        // no place recognition and no final refinement
  CalibrationTrust trust = CalibrationTrust::kGiven;
  std::vector<double> clock_offsets_s;  // for the record: they have been added to the images' times
  Source source;                        // for the record too, as in RunStart
  bool unit_is_spacing = false;
  bool live = false;  // tracking never waits for the atlas, so results may differ from run to run
  AtlasOptions atlas;
};

struct SlamEstimate {
  Estimate odometry;
  std::optional<Correction> correction;  // jumps when a loop closes; empty until the piece has met the map
};

// The whole pipeline: odometry on the caller's thread, and the atlas and the store beside it.
class Slam {
 public:
  // Creates the file `map_path`.
  Slam(const Rig& rig, const std::filesystem::path& map_path, const SlamOptions& options = {});
  ~Slam();

  // As Odometry::add().
  std::optional<SlamEstimate> add(Image image);

  // Refines the map and poses every frame against it. With `dense`, goes on to find and fuse depth.
  Results finish(const std::optional<DenseOptions>& dense = {});

  const RunStart& run() const { return run_; }

  const Odometry& odometry() const { return odometry_; }

 private:
  // What the atlas sends back for one keyframe.
  struct Feedback {
    int piece = 0;
    std::optional<Correction> correction;
    std::vector<Landmark> landmarks;
    std::optional<Rig> lenses;
  };

  OdometryOptions open_map();
  void keep(const Record& record);
  void start_mapping();
  Feedback map(std::vector<Submap> submaps, const Submap& recent);
  void collect_feedback();

  SlamOptions options_;
  RunStart run_;
  Store store_;
  Atlas atlas_;
  Odometry odometry_;
  Feedback feedback_;
  std::future<Feedback> pending_;
  StageTimes times_;
  bool keyframe_waiting_ = false;
  tbb::task_group background_;
};

}  // namespace anyrig
