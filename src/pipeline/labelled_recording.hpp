#pragma once

#include "learned/streamrig/feature_cache.hpp"

namespace anyrig {

// `source` is a finished run's folder, whose calibration and trajectory then serve; a folder of cam0, cam1,
// ... with rig.yaml and truth.tum; or a dataset folder or bag. Given poses override any of these, and a given
// calibration all but a run's. With a unit for it, a recording's folder named depth is read too. Throws
// Error.
LabelledRecording open_labelled(const std::filesystem::path& source,
                                const std::vector<std::filesystem::path>& calibration,
                                const std::optional<std::filesystem::path>& poses,
                                std::optional<double> depth_units_per_m = {});

}  // namespace anyrig
