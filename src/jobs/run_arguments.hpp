#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "fleet/endpoint.hpp"
#include "io/recording_options.hpp"
#include "pipeline/network_options.hpp"

namespace anyrig {

// How a robot reaches its fleet, for run and send.
struct FleetArguments {
  std::optional<std::string> endpoint;
  std::optional<fleet::Tls> tls;
  std::string name;
  double patience_s = 30;
};

// The flags of `anyrig run`.
struct RunArguments {
  RecordingOptions recording;
  std::filesystem::path output;
  NetworkOptions networks;
  std::optional<std::filesystem::path> map;
  std::optional<double> baseline_m;
  std::optional<int> threads;
  std::optional<std::string> view;  // as for open_sink()
  FleetArguments fleet;
  bool dense = false;
  bool odometry_only = false;
  bool fixed_calibration = false;
  bool overwrite = false;
};

}  // namespace anyrig
