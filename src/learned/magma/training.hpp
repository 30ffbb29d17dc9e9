#pragma once

#include "learned/magma/material.hpp"
#include "learned/streamrig/feature_cache.hpp"

namespace anyrig {

// Camera 0's views wherever it has moved on, and the pairs of them that overlap. Of several recordings the
// last is kept for validation. Empty if the listener stopped it. Throws Error.
std::optional<MagmaMaterial> gather_magma_material(std::span<const LabelledRecording> recordings,
                                                   const nn::TrainingListener& listener);

// Trains a small MAGMA on recordings with depth, and writes it with the part of `encoder`, a DINOv2, that it
// needs. Returns false if the listener stopped it; the same call then resumes. Throws Error.
bool train_magma(std::span<const LabelledRecording> recordings, const std::filesystem::path& encoder,
                 const TrainingOptions& options, const nn::TrainingListener& listener);

}  // namespace anyrig
