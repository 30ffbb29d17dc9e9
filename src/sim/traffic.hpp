#pragma once

#include "sim/mesh.hpp"
#include "sim/options.hpp"

namespace anyrig::sim {

// Whatever moves, as it stands at a time since the start of camera 0's path through the scene.
Mesh traffic_at(double time_s, const Trajectory& path, const SimulationOptions& options,
                const Random& random);

}  // namespace anyrig::sim
