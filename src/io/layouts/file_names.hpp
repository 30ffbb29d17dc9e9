#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What the names of files say.
namespace anyrig {

// 19 digits of nanoseconds, or decimal seconds.
std::optional<std::int64_t> time_in_name(const std::filesystem::path& path);

// The last run of digits.
std::optional<std::int64_t> number_in_name(const std::filesystem::path& path);

// Equal for names that differ only in their numbers, letter case and extension.
std::string name_pattern(const std::filesystem::path& path);

// The parts of a dataset are unpacked near each other. This looks for `name` in the `subfolders` of `folder`
// and of the three above it.
std::optional<std::filesystem::path> find_near(const std::filesystem::path& folder,
                                               const std::vector<std::string>& subfolders,
                                               const std::string& name);

// Puts frame2 before Frame10.
std::string natural_key(const std::string& name);
void sort_naturally(std::vector<std::filesystem::path>& paths);

}  // namespace anyrig
