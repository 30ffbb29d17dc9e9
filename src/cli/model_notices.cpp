#include "cli/model_notices.hpp"

#include <cmath>
#include <iostream>
#include <memory>
#include <optional>

#include "cli/progress.hpp"

namespace anyrig {

ModelNotices terminal_notices() {
  // Ctrl-C may simply end the program: the download resumes from what was written.
  const auto show = [progress = std::make_shared<std::optional<Progress>>()](double share) {
    if (!*progress) progress->emplace("downloading", 100);
    (*progress)->update(std::lround(100 * share));
    if (share == 1) progress->reset();
    return true;
  };
  return {[](const std::string& line) { std::cerr << line << '\n'; }, show};
}

}  // namespace anyrig
