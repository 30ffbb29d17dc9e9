#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "atlas/atlas.hpp"
#include "pipeline/merge_results.hpp"

namespace anyrig {

struct MergeInput {
  std::string name;  // for its robot; those of a merged map keep their own
  std::filesystem::path map_path;
};

// A run's folder, or its map.db, under that folder's name.
MergeInput merge_input_of(const std::filesystem::path& run);

struct MergeOptions {
  AtlasOptions atlas;
  bool overwrite = false;
  bool needs_pictures = false;  // those that a run lacks are read from its recording
  DenseProgress progress;       // may be empty; its answer is ignored
};

// Joins maps wherever they share places, and refines them together. Writes map.db, the trajectories, the
// rigs, the cloud and summary.json into `folder`, which is touched only once all inputs have been checked.
// Their order does not matter.
MergeResults merge_maps(std::vector<MergeInput> inputs, const std::filesystem::path& folder,
                        const MergeOptions& options = {});

}  // namespace anyrig
