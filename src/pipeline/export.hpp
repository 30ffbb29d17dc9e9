#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/export_options.hpp"

namespace anyrig {

// Writes a stored map's results, and the formats asked for. With default options they are the run's own
// bytes. A request that the map cannot meet throws Error before the folder is touched. Returns lines that say
// what was found and written.
std::vector<std::string> export_map(const std::filesystem::path& map_path,
                                    const std::filesystem::path& folder, const ExportOptions& options);

}  // namespace anyrig
