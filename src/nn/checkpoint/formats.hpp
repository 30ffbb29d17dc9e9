#pragma once

#include "nn/checkpoint/checkpoint.hpp"
#include "nn/checkpoint/mapped_file.hpp"

namespace anyrig::nn {

// Their errors say what is wrong; read_checkpoint adds the file's name.
Checkpoint read_safetensors(const MappedFile& file);
Checkpoint read_pytorch(const MappedFile& file);

}  // namespace anyrig::nn
