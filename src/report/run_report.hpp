#pragma once

#include <filesystem>
#include <span>

#include "pipeline/summary.hpp"

namespace anyrig {

// The report of one run, titled by its inputs.
void write_report(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
                  const Results& results, const RunFacts& facts);

}  // namespace anyrig
