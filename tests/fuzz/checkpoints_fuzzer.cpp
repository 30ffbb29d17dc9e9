// An input is a whole file or, after a `p`, the pickle of an archive that is in order.

#include "fuzz/fuzzer.hpp"
#include "nn/checkpoint_files.hpp"

namespace anyrig::fuzz {

std::vector<std::string> samples() {
  return {"p" + nn::kPickle, nn::archive_of(nn::kPickle), nn::archive_of(nn::kPickle, /*wide=*/true),
          nn::safetensors_of(nn::mixed())};
}

void parse(std::string_view bytes) try {
  const std::string file =
      bytes.starts_with('p') ? nn::archive_of(std::string(bytes.substr(1))) : std::string(bytes);
  for (const auto& [name, tensor] : nn::read_bytes(file).tensors) tensor.clone();
} catch (const nn::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace anyrig::fuzz
