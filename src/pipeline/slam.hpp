#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "map/store.hpp"
#include "pipeline/slam_loop.hpp"

namespace anyrig {

class SideWindows;

struct SlamOptions {
  std::optional<std::filesystem::path> earlier_map;  // a map.db to start in; it is only read
  bool odometry_only = false;                        // no place recognition and no final refinement
  CalibrationTrust trust = CalibrationTrust::kGiven;
  std::vector<double> clock_offsets_s;  // for the record: they have been added to the images' times
  Source source;                        // for the record too, as in RunStart
  bool unit_is_spacing = false;
  bool live = false;      // tracking never waits for the atlas, so results may differ from run to run
  bool lockstep = false;  // it always waits, even if live: the two share a network that has a state
  AtlasOptions atlas;
  OdometryFactory odometry = make_sparse_odometry;
  std::vector<ViewAnnotator> annotators;
  PlaceModelId place_model;                   // whose embeddings an annotator adds
  std::shared_ptr<SideWindows> side_windows;  // a geometry network for dense depth; may be empty
  RecordSink on_record;                       // hears this run's records once they are stored; may be empty

  Pace pace() const {
    if (lockstep) return Pace::kLockstep;
    return live ? Pace::kLive : Pace::kRecording;
  }
};

// The whole pipeline: odometry and atlas, the store that keeps their records, and the results.
class Slam {
 public:
  // Creates the file `map_path`.
  Slam(const Rig& rig, const std::filesystem::path& map_path, const SlamOptions& options = {});

  // As Odometry::add().
  std::optional<SlamEstimate> add(Image image) { return loop_.add(std::move(image)); }

  // Refines the map and poses every frame against it. With `dense`, goes on to find and fuse depth.
  Results finish(const std::optional<DenseOptions>& dense = {});

  // What a user should know about the odometry and the networks.
  std::vector<std::string> warnings() const;

  const RunStart& run() const { return run_; }

  const Odometry& odometry() const { return loop_.odometry(); }

 private:
  SlamOptions options_;
  RunStart run_;
  Store store_;
  SlamLoop loop_;
};

}  // namespace anyrig
