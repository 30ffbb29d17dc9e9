#include "nn/checkpoint/mapped_file.hpp"

#include <cstring>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "nn/error.hpp"

namespace anyrig::nn {

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code failure;
  size_ = std::filesystem::file_size(path, failure);
  if (failure) throw Error(failure.message());
  if (size_ == 0) throw Error("it is empty");
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw Error(std::strerror(errno));
  void* const start = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  const int cause = errno;
  close(file);
  if (start == MAP_FAILED) throw Error(std::strerror(cause));
  start_.reset(static_cast<char*>(start), [size = size_](char* bytes) { munmap(bytes, size); });
}

Tensor MappedFile::tensor(std::string_view part, c10::ScalarType type) const {
  const std::size_t element = c10::elementSize(type), offset = part.data() - start_.get();
  const auto count = static_cast<Index>(part.size() / element);
  if (offset % element == 0)
    return at::from_blob(start_.get() + offset, {count}, [keep = start_](void*) {}, type);
  Tensor aligned = at::empty({count}, type);
  std::copy_n(part.begin(), aligned.nbytes(), static_cast<char*>(aligned.data_ptr()));
  return aligned;
}

std::string_view ByteReader::take(std::uint64_t count) {
  if (count > rest_.size()) throw Error("it is cut short");
  const std::string_view front = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return front;
}

std::uint64_t ByteReader::number(int bytes) {
  std::uint64_t value = 0;
  for (int i = 0; i < bytes; ++i) value |= std::uint64_t{static_cast<unsigned char>(take(1)[0])} << (8 * i);
  return value;
}

Index checked_element_count(at::IntArrayRef shape) {
  constexpr Index kMostElements = Index{1} << 40;
  constexpr std::size_t kMostAxes = 16;
  Index span = 1;
  for (const Index extent : shape) {
    if (shape.size() > kMostAxes || extent < 0 || extent > kMostElements / span)
      throw Error("a tensor has an impossible shape");
    span *= std::max<Index>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : span;
}

}  // namespace anyrig::nn
