#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/fleet_arguments.hpp"
#include "io/recording_options.hpp"
#include "jobs/run_arguments.hpp"
#include "pipeline/export_options.hpp"

// Each command is a plain struct, which main.cpp fills from the command line, and a function in a file of its
// own, which throws Error on failure.
namespace anyrig {

// anyrig run
void run_command(const RunArguments& arguments);

// anyrig calibrate
struct CalibrateArguments {
  RecordingOptions recording;
  std::filesystem::path output;
  std::optional<double> baseline_m;
  std::optional<int> threads;
  bool overwrite = false;
};
void calibrate_command(const CalibrateArguments& arguments);

// anyrig merge
struct MergeArguments {
  std::vector<std::filesystem::path> runs;
  std::filesystem::path output;
  NetworkOptions networks;  // only the model is used
  std::optional<int> threads;
  bool overwrite = false;
};
void merge_command(const MergeArguments& arguments);

// anyrig export
struct ExportArguments {
  std::filesystem::path run;
  std::filesystem::path output;
  ExportOptions options;
};
void export_command(const ExportArguments& arguments);

// anyrig info
struct InfoArguments {
  RecordingOptions recording;  // its inputs may be calibration files instead
  bool json = false;
};
void info_command(const InfoArguments& arguments);

// anyrig eval
struct EvalArguments {
  std::filesystem::path estimate;
  std::filesystem::path truth;
  double max_gap_s = 0.01;
  bool scale = false;
  bool json = false;
  std::optional<std::filesystem::path> plot;
  bool no_plot = false;
};
void eval_command(const EvalArguments& arguments);

// anyrig simulate
struct SimulateArguments {
  std::filesystem::path output;
  bool overwrite = false;
  std::string format = "png";
  std::optional<int> threads;
  bool depth = false;
  std::optional<int> depth_units_per_m;

  std::string world = "streets";
  std::uint64_t seed = 1;
  std::optional<std::string> rig;
  double size = 1;
  std::optional<std::filesystem::path> path;
  std::optional<std::filesystem::path> layout;
  std::optional<double> length_m;
  bool loop = false;

  std::vector<double> fps;
  std::vector<double> phases_s;
  std::vector<double> clock_offsets_s;
  double noise_grey = 0;
  double exposure_stops = 0;
  double dropped_share = 0;
  double traffic_per_s = 0;
  double drift_deg_per_sqrt_s = 0;
  std::vector<double> lorries_s;
  std::vector<std::array<double, 3>> covers;  // camera, from_s, until_s
  std::vector<std::array<double, 5>> knocks;  // camera, time_s, rotation_deg
};
void simulate_command(const SimulateArguments& arguments);

}  // namespace anyrig
