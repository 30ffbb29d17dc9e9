#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/merge_results.hpp"

namespace anyrig {

// What a user must know about a merge: above all, why a robot was left apart.
std::vector<std::string> warnings_of(const MergeResults& results);

nlohmann::ordered_json summary_of(const MergeResults& results);
void write_summary(const std::filesystem::path& path, const MergeResults& results);

}  // namespace anyrig
