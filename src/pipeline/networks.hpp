#pragma once

#include "learned/window_guide.hpp"
#include "pipeline/network_options.hpp"
#include "pipeline/self_calibration.hpp"
#include "pipeline/slam.hpp"

namespace anyrig {

class Recording;

// Loads the networks and puts them behind the seams. Throws Error if one cannot be used.
void use_networks(const NetworkOptions& networks, SlamOptions& options);

// The network poses the keyframes. It also registers the loops that matching cannot, and adds to dense depth.
void use_window_odometry(std::shared_ptr<GeometryNetwork> network, const WindowOptions& window,
                         SlamOptions& options);

// The network does the same for the sparse odometry, and bridges the stretches that it loses.
void assist_sparse_odometry(std::shared_ptr<GeometryNetwork> network, SlamOptions& options);

// What the window odometry starts from where there is no calibration, since it finds one as it goes.
SelfCalibration placeholder_calibration(const Recording& recording, std::optional<double> baseline_m);

}  // namespace anyrig
