#pragma once

#include "learned/streamrig/feature_cache.hpp"
#include "learned/streamrig/options.hpp"

namespace anyrig {

// Caches the features, runs both stages, and writes the model with the pace at which it drifts least on the
// unseen recordings. Without any, the end of each recording is kept unseen. `front_end` holds DINOv2 or
// MapAnything V1. Returns false if the listener stopped it; the same call then resumes. Throws Error.
bool train_streamrig(std::span<const LabelledRecording> recordings, std::span<const LabelledRecording> unseen,
                     const std::filesystem::path& front_end, const StreamRigOptions& options,
                     const nn::TrainingListener& listener);

}  // namespace anyrig
