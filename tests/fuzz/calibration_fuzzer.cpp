// An input's parts are the names and contents of files, in turn.

#include <algorithm>

#include "fuzz/fuzzer.hpp"
#include "io/calibration.hpp"

namespace anyrig::fuzz {

std::vector<std::string> samples() { return {}; }

void parse(std::string_view bytes) try {
  const Folder folder;
  const std::vector<std::string_view> parts = parts_of(bytes);
  std::vector<std::filesystem::path> files;
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    std::string name(parts[i - 1].substr(0, 40));
    std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == 0; }, '_');
    files.push_back(write(folder.path / (name.find_first_not_of('.') == name.npos ? "_" : name), parts[i]));
  }
  if (files.empty()) return;
  for (const Camera& camera : read_calibration(files)) {
    if (const auto bearing = camera.lens.unproject(Vec2(1, 1))) camera.lens.project(*bearing);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace anyrig::fuzz
