#pragma once

#include <span>

#include "io/layouts/layout.hpp"

// The ways in which image files get their times. Each throws Error if it finds no image.
namespace anyrig {

// By their names, if those are times: 19 digits of nanoseconds, or decimal seconds.
Footage footage_in_folder(const std::filesystem::path& folder, Warnings& warnings);

// By the rows of `index`: a time, then a path relative to `base`.
using TimeParser = std::optional<std::int64_t> (*)(std::string_view);
Footage footage_from_list(const std::filesystem::path& folder, const std::filesystem::path& index,
                          const std::filesystem::path& base, TimeParser parse_time_ns, Warnings& warnings);

// By their numbers: 000007.png takes the eighth of the times that were read from `index`.
Footage footage_by_number(const std::filesystem::path& folder, std::span<const std::int64_t> times_ns,
                          const std::filesystem::path& index, Warnings& warnings);

// By their numbers, which count steps of `step_ns` from 0.
Footage footage_by_count(const std::filesystem::path& folder, std::int64_t step_ns, Warnings& warnings);

// The dates and times of a timestamps.txt of KITTI or KITTI-360.
std::vector<std::int64_t> read_kitti_timestamps(const std::filesystem::path& path);

// By a frame rate. Files of different folders that bear the same number get the same time, so that a frame
// missing from one does not shift the rest.
void time_at_rate(std::span<Footage* const> folders, double fps, Warnings& warnings);

}  // namespace anyrig
