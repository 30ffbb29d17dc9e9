#pragma once

#include "cli/commands.hpp"
#include "sim/simulation.hpp"

namespace anyrig {

// Reads the files that the arguments name. Throws Error.
sim::SimulationOptions simulation_options(const SimulateArguments& arguments);

}  // namespace anyrig
