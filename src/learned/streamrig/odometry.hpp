#pragma once

#include "learned/model_store.hpp"
#include "learned/networks.hpp"
#include "learned/streamrig/settings.hpp"
#include "odometry/odometry.hpp"

namespace anyrig {

// Loads StreamRig. Throws Error if it cannot; the factory throws if a rig does not fit it.
OdometryFactory streamrig_odometry(const NetworkChoice& choice, const StreamRigSettings& settings,
                                   const ModelNotices& notices = {});

}  // namespace anyrig
