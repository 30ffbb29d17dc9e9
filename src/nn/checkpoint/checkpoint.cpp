#include "nn/checkpoint/checkpoint.hpp"

#include "nn/checkpoint/formats.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

Checkpoint read_any(const MappedFile& file) {
  const std::string_view bytes = file.bytes();
  if (bytes.starts_with("PK\3\4")) return read_pytorch(file);
  if (bytes.size() > 8 && bytes[8] == '{') return read_safetensors(file);
  if (bytes.starts_with("version https://git-lfs")) throw Error("it is only a Git LFS pointer to them");
  if (bytes.starts_with("\x80\x02")) throw Error("it has the format of PyTorch before 1.6");
  throw Error("it is neither safetensors nor a PyTorch checkpoint");
}

// Training on several GPUs, or with a compiled model, puts these before every name.
Checkpoint without_wrappers(Checkpoint checkpoint) {
  for (const std::string_view wrapper : {"module.", "_orig_mod.", "module."}) {
    if (!std::ranges::all_of(checkpoint.tensors,
                             [&](const auto& entry) { return entry.first.starts_with(wrapper); }))
      continue;
    NamedTensors bare;
    for (const auto& [name, tensor] : checkpoint.tensors) bare[name.substr(wrapper.size())] = tensor;
    checkpoint.tensors = std::move(bare);
  }
  return checkpoint;
}

}  // namespace

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  try {
    return without_wrappers(read_any(MappedFile(path)));
  } catch (const Error& error) {
    throw Error("cannot read the weights in " + path.string() + ": " + error.what() +
                "; download or save them again");
  }
}

}  // namespace anyrig::nn
