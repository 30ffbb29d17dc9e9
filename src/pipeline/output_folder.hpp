#pragma once

#include <filesystem>

namespace anyrig {

// Creates the folder. Throws Error if it holds an earlier command's results, unless they may be removed.
// Other files in it are left alone.
void prepare_output_folder(const std::filesystem::path& folder, bool overwrite);

// The same for an export into its run's own folder, which keeps the map and what only a run can write.
void prepare_run_folder(const std::filesystem::path& folder, bool overwrite);

// Throws Error if that fails.
void create_folder(const std::filesystem::path& folder);

// Where the trajectory of a piece that never joined goes. They count from 1.
std::filesystem::path piece_path(const std::filesystem::path& folder, int number);

// Where one camera's trajectory goes, for an ending such as ".tum".
std::filesystem::path camera_path(const std::filesystem::path& folder, int camera, const char* ending);

constexpr const char* kColmapImages = "colmap/images";
constexpr const char* kColmapModel = "colmap/sparse/0";

}  // namespace anyrig
