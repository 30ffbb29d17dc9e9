#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace anyrig {

// Creates the folder. Throws Error if it holds an earlier command's results, unless they may be removed.
// Other files in it are left alone. `robots` are those whose files are about to be written.
void prepare_output_folder(const std::filesystem::path& folder, bool overwrite,
                           std::vector<std::string> robots = {});

// The same for an export into its run's own folder, which keeps the map and what only a run can write.
void prepare_run_folder(const std::filesystem::path& folder, bool overwrite,
                        std::vector<std::string> robots = {});

// Throws Error if that fails.
void create_folder(const std::filesystem::path& folder);

// Where the trajectory of a piece that never joined goes. They count from 1.
std::filesystem::path piece_path(const std::filesystem::path& folder, int number);

// Where the files of a merged map's robot go. Piece 0 is its largest.
std::filesystem::path trajectory_path(const std::filesystem::path& folder, const std::string& robot,
                                      int piece);
std::filesystem::path rig_path(const std::filesystem::path& folder, const std::string& robot);

// Where one camera's trajectory goes, for an ending such as ".tum".
std::filesystem::path camera_path(const std::filesystem::path& folder, int camera, const char* ending);

constexpr const char* kColmapImages = "colmap/images";
constexpr const char* kColmapModel = "colmap/sparse/0";

}  // namespace anyrig
