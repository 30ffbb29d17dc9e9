#pragma once

#include "pipeline/network_options.hpp"
#include "pipeline/slam.hpp"

namespace anyrig {

// Loads the networks and puts them behind the seams. Throws Error if one cannot be used.
void use_networks(const NetworkOptions& networks, SlamOptions& options);

}  // namespace anyrig
