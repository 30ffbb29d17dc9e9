#include "io/layouts/footage.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "geometry/error.hpp"
#include "io/image_file.hpp"
#include "io/layouts/file_names.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<std::int64_t>;

// Stands in messages for a file that is missing, and whose name is therefore unknown.
fs::path numbered_frame(const fs::path& folder, std::int64_t number) {
  return folder / ("frame " + std::to_string(number));
}

std::vector<fs::path> list_images(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> images;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (is_image_file(entry.path())) images.push_back(entry.path());
  }
  if (error) throw Error("cannot read the folder " + folder.string() + ": " + error.message());
  if (images.empty()) {
    throw Error(folder.string() +
                " holds no images; give the folder that directly holds a camera's images, " +
                "or one sequence of KITTI, KITTI-360, NCLT, EuRoC or TUM RGB-D");
  }
  sort_naturally(images);
  return images;
}

// If most names follow one pattern, the rest are previews, masks and the like.
void remove_strays(std::vector<fs::path>& images, Warnings& warnings) {
  std::map<std::string, std::vector<fs::path>> groups;
  for (const fs::path& image : images) groups[name_pattern(image)].push_back(image);
  const auto largest =
      std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  if (groups.size() == 1 || 2 * largest->second.size() <= images.size()) return;
  const std::size_t strays = images.size() - largest->second.size();
  images = std::move(largest->second);
  groups.erase(largest);
  warnings.add("ignored images that are not named like the others in their folder: " +
               std::to_string(strays) + ", such as " + groups.begin()->second[0].string());
}

Footage footage_from_index(const fs::path& folder, std::vector<FrameFile> listed, const fs::path& index,
                           Warnings& warnings) {
  std::vector<FrameFile> files;
  std::size_t last_found = 0;
  for (FrameFile& file : listed) {
    const bool is_found = fs::exists(file.path);
    if (!is_found) warnings.skip_frame(file.path.string(), Warnings::Reason::kMissing);
    // An excerpt often keeps the whole recording's index: it runs from the first file found to the last.
    if (is_found || !files.empty()) files.push_back(std::move(file));
    if (is_found) last_found = files.size();
  }
  files.resize(last_found);
  if (files.empty()) {
    throw Error(index.string() + " lists no image that exists; restore them, or give " + folder.string() +
                " as a plain image folder");
  }
  return {.source = folder, .files = std::move(files)};
}

// Empty unless every file has a number, and the numbers rise.
Numbers frame_numbers(const Footage& footage) {
  Numbers numbers;
  for (const FrameFile& file : footage.files) {
    const std::optional<std::int64_t> number = number_in_name(file.path);
    if (!number || (!numbers.empty() && *number <= numbers.back())) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// Read as one camera, left_1 ... left_9, right_1 ... right_9 would play the recording twice.
void check_one_camera(const Footage& footage, Warnings& warnings) {
  const std::vector<FrameFile>& files = footage.files;
  const std::size_t half = files.size() / 2;
  if (half < 2 || files.size() % 2 != 0) return;
  for (std::size_t i = 0; i < half; ++i) {
    const std::optional<std::int64_t> number = number_in_name(files[i].path);
    if (!number || number != number_in_name(files[half + i].path)) return;
  }
  warnings.add("the frame numbers start over at " + files[half].path.string() +
               "; if these are two cameras, give each a folder of its own");
}

// Whether two folders count the same frames, rather than each having a counter of its own.
bool share_a_counter(const Numbers& a, const Numbers& b) {
  if (a.empty() || b.empty()) return false;
  const auto same_step = [&](std::int64_t x, std::int64_t y) { return x - a[0] == y - b[0]; };
  if (std::ranges::equal(a, b, same_step)) return a[0] == b[0];
  Numbers common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return 2 * common.size() > std::min(a.size(), b.size());
}

}  // namespace

Footage footage_in_folder(const fs::path& folder, Warnings& warnings) {
  std::vector<fs::path> images = list_images(folder);
  remove_strays(images, warnings);
  Footage footage{.source = folder};
  for (fs::path& image : images) {
    const std::optional<std::int64_t> time_ns = time_in_name(image);
    footage.has_times = footage.has_times && time_ns.has_value();
    footage.files.push_back({time_ns.value_or(0), std::move(image)});
  }
  if (footage.has_times) std::ranges::stable_sort(footage.files, {}, &FrameFile::time_ns);
  if (!footage.has_times) check_one_camera(footage, warnings);
  return footage;
}

Footage footage_from_list(const fs::path& folder, const fs::path& index, const fs::path& base,
                          TimeParser parse_time_ns, Warnings& warnings) {
  std::vector<Row> rows = read_rows(index);
  take_titles(rows);
  std::vector<FrameFile> listed;
  for (const Row& row : rows) {
    const std::optional<std::int64_t> time_ns = parse_time_ns(row.fields[0]);
    if (!time_ns || row.fields.size() != 2) {
      throw Error(row.place + ": expected a time in the dataset's own unit, then a file name");
    }
    listed.push_back({*time_ns, base / row.fields[1]});
  }
  std::ranges::stable_sort(listed, {}, &FrameFile::time_ns);
  return footage_from_index(folder, std::move(listed), index, warnings);
}

Footage footage_by_number(const fs::path& folder, std::span<const std::int64_t> times_ns,
                          const fs::path& index, Warnings& warnings) {
  std::vector<FrameFile> listed;
  for (const std::int64_t time_ns : times_ns) {
    listed.push_back({time_ns, numbered_frame(folder, std::ssize(listed))});
  }
  for (const FrameFile& file : footage_in_folder(folder, warnings).files) {
    const std::optional<std::int64_t> number = number_in_name(file.path);
    if (!number || *number >= std::ssize(listed)) {
      throw Error(index.string() + " has " + std::to_string(listed.size()) + " times, and none for " +
                  file.path.string() + "; use the file that belongs to this sequence");
    }
    listed[*number].path = file.path;
  }
  return footage_from_index(folder, std::move(listed), index, warnings);
}

Footage footage_by_count(const fs::path& folder, std::int64_t step_ns, Warnings& warnings) {
  Footage footage = footage_in_folder(folder, warnings);
  for (FrameFile& file : footage.files) {
    const std::optional<std::int64_t> count = number_in_name(file.path);
    if (!count || *count > std::numeric_limits<std::int64_t>::max() / step_ns)
      throw Error(file.path.string() +
                  " is not named as the dataset's images are; move it out of the folder");
    file.time_ns = *count * step_ns;
  }
  footage.has_times = true;
  return footage;
}

void time_at_rate(std::span<Footage* const> folders, double fps, Warnings& warnings) {
  std::vector<Numbers> numbers;
  for (const Footage* folder : folders) numbers.push_back(frame_numbers(*folder));
  const bool by_number =
      std::ranges::all_of(numbers, [&](const Numbers& n) { return share_a_counter(n, numbers[0]); });
  std::set<std::int64_t> distinct;
  for (const Numbers& own : numbers) distinct.insert(own.begin(), own.end());
  const Numbers all(distinct.begin(), distinct.end());

  for (std::size_t f = 0; f < folders.size(); ++f) {
    std::vector<FrameFile>& files = folders[f]->files;
    if (!by_number && files.size() != folders[0]->files.size()) {
      throw Error(folders[0]->source.string() + " and " + folders[f]->source.string() + " hold " +
                  std::to_string(folders[0]->files.size()) + " and " + std::to_string(files.size()) +
                  " images whose names do not say which belong together; name them by time or frame number");
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
      const auto rank =
          by_number ? std::ranges::lower_bound(all, numbers[f][i]) - all.begin() : std::int64_t(i);
      files[i].time_ns = std::llround(static_cast<double>(rank) * 1e9 / fps);
    }
    folders[f]->has_times = true;
    if (!by_number) continue;
    Numbers absent;
    std::ranges::set_difference(all, numbers[f], std::back_inserter(absent));
    for (const std::int64_t number : absent) {
      warnings.skip_frame(numbered_frame(folders[f]->source, number).string(), Warnings::Reason::kMissing);
    }
  }
}

}  // namespace anyrig
