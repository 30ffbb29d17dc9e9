#pragma once

#include <filesystem>

#include "geometry/rig.hpp"

namespace anyrig {

// Reads back what write_kalibr() wrote, or any other calibration that states its image sizes. Throws Error.
Rig read_kalibr(const std::filesystem::path& path);

void write_kalibr(const std::filesystem::path& path, const Rig& rig);

}  // namespace anyrig
