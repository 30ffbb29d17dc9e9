#pragma once

#include <filesystem>

#include "pipeline/merge_results.hpp"

namespace anyrig {

// The report of a merge: a world for each group, and a colour for each robot.
void write_report(const std::filesystem::path& path, const MergeResults& results);

}  // namespace anyrig
