#pragma once

#include "pipeline/merge.hpp"

namespace anyrig {

// Merges with a progress line, writes the report too, and says how it went.
void merge_and_report(std::vector<MergeInput> inputs, const std::filesystem::path& folder,
                      MergeOptions options);

}  // namespace anyrig
