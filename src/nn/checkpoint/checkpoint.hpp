#pragma once

#include <filesystem>

#include "nn/tensor.hpp"

namespace anyrig::nn {

using Metadata = std::map<std::string, std::string>;

struct Checkpoint {
  NamedTensors tensors;
  Metadata metadata;
};

// Reads safetensors or a PyTorch file, told apart by content. Nothing in it is executed. The tensors are
// mapped, not copied. Of a training checkpoint, the tensors are the model's, and the metadata are the numbers
// and strings beside it, under dotted names. Throws Error.
Checkpoint read_checkpoint(const std::filesystem::path& path);

// Replaces the file in one step. Throws Error.
void write_safetensors(const std::filesystem::path& path, const Checkpoint& checkpoint);

}  // namespace anyrig::nn
