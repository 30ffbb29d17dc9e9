#pragma once

#include <memory>

#include "io/recording.hpp"
#include "map/records.hpp"

namespace anyrig {

// What a map must keep to open the recording again, from any working directory. A calibration may choose a
// bag's topics, so set those to Recording::topics() once it is open.
Source source_of(const RecordingOptions& options);

// The recording of a stored run. Its images have the times of the views in the run's submaps, to which a
// Solution may since have added its clock offsets. Throws Error if the recording has moved or changed size.
std::unique_ptr<Recording> reopen(const RunStart& run);

}  // namespace anyrig
