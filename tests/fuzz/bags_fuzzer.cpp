#include <tbb/global_control.h>

#include "fuzz/fuzzer.hpp"
#include "io/recording.hpp"

namespace anyrig::fuzz {

std::vector<std::string> samples() { return {}; }

void parse(std::string_view bytes) try {
  static const tbb::global_control kOneThread(tbb::global_control::max_allowed_parallelism, 1);
  const Folder folder;
  Recording recording({.inputs = {write(folder.path / "bag", bytes)}});
  while (const std::optional<Image> image = recording.next()) {
    image->pixels();
    if (image->depth_m) image->depth_m();
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace anyrig::fuzz
