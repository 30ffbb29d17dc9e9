#pragma once

#include "pipeline/network_options.hpp"
#include "pipeline/slam.hpp"

namespace anyrig {

// Loads the place model, if one is asked for, and has it describe each keyframe. Throws Error.
void use_place_model(const NetworkOptions& networks, SlamOptions& options);

// A warning, if the earlier map's places were described by another model than the run's.
std::optional<std::string> place_model_mismatch(const SlamOptions& options);

}  // namespace anyrig
