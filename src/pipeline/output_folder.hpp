#pragma once

#include <filesystem>

namespace anyrig {

// Creates the folder. Throws Error if it holds an earlier command's results, unless they may be removed.
// Other files in it are left alone.
void prepare_output_folder(const std::filesystem::path& folder, bool overwrite);

// Where the trajectory of a piece that never joined goes. They count from 1.
std::filesystem::path piece_path(const std::filesystem::path& folder, int number);

}  // namespace anyrig
