#pragma once

#include "pipeline/merge.hpp"
#include "pipeline/network_options.hpp"
#include "pipeline/slam.hpp"

namespace anyrig {

// If the weights are a MAGMA's, it registers the loops that matching cannot. Throws Error.
bool use_magma(const NetworkChoice& choice, SlamOptions& options);

struct RegistrationCounts {
  int asked = 0, believed = 0;
};

// MAGMA, or one pass of a geometry model, registers the shared places that matching cannot. The counts are
// kept up to date. Throws Error.
std::shared_ptr<const RegistrationCounts> use_merge_model(const NetworkChoice& choice, MergeOptions& options);

}  // namespace anyrig
