#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace anyrig {

// What errno holds.
std::error_code last_error();

// Throws Error if the file cannot be read, or exceeds 1 GiB.
std::string read_file(const std::filesystem::path& path);

// Replaces the file in one step, so that nobody sees half of it. On failure throws Error and keeps the old
// file.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace anyrig
