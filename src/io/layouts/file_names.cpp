#include "io/layouts/file_names.hpp"

#include <algorithm>

#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kTimeDigits = 19;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string::npos;
}

// The lower-case text, with `rewrite` applied to each run of digits.
template <class Rewrite>
std::string rewrite_numbers(const std::string& text, Rewrite rewrite) {
  std::string name = lower_case(text);
  for (std::size_t at = name.find_first_of(kDigits); at != std::string::npos;) {
    const std::string number = name.substr(at, name.find_first_not_of(kDigits, at) - at);
    const std::string replacement = rewrite(number);
    name.replace(at, number.size(), replacement);
    at = name.find_first_of(kDigits, at + replacement.size());
  }
  return name;
}

}  // namespace

std::optional<std::int64_t> time_in_name(const fs::path& path) {
  const std::string name = path.stem().string();
  const std::size_t point = name.find('.');
  if (point == std::string::npos) return name.size() == kTimeDigits ? parse_integer(name) : std::nullopt;
  return is_digits(name.substr(0, point)) && is_digits(name.substr(point + 1)) ? parse_seconds_as_ns(name)
                                                                               : std::nullopt;
}

std::optional<std::int64_t> number_in_name(const fs::path& path) {
  std::string name = path.stem().string();
  name.erase(name.find_last_of(kDigits) + 1);
  return parse_integer(name.substr(name.find_last_not_of(kDigits) + 1));
}

std::string name_pattern(const fs::path& path) {
  return time_in_name(path) ? ""
                            : rewrite_numbers(path.stem().string(), [](const std::string&) { return "#"; });
}

std::optional<fs::path> find_near(const fs::path& folder, const std::vector<std::string>& subfolders,
                                  const std::string& name) {
  std::error_code absent;
  // A dataset's folders are often links, and its other parts may be beside either end.
  for (fs::path above :
       {(fs::absolute(folder) / "").lexically_normal().parent_path(), fs::canonical(folder, absent)}) {
    for (int level = 0; level <= 3; ++level, above = above.parent_path()) {
      for (const std::string& subfolder : subfolders) {
        if (fs::exists(above / subfolder / name, absent)) return above / subfolder / name;
      }
    }
  }
  return std::nullopt;
}

std::string natural_key(const std::string& name) {
  return rewrite_numbers(name, [](const std::string& number) {
    return std::string(kTimeDigits - std::min(number.size(), kTimeDigits), '0') + number;
  });
}

void sort_naturally(std::vector<fs::path>& paths) {
  std::vector<std::pair<std::string, fs::path>> keyed;
  keyed.reserve(paths.size());
  for (const fs::path& path : paths) keyed.emplace_back(natural_key(path.stem().string()), path);
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, paths.begin(), [](auto& entry) { return std::move(entry.second); });
}

}  // namespace anyrig
