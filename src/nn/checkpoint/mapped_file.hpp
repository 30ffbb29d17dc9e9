#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "nn/tensor.hpp"

namespace anyrig::nn {

// A file's bytes, which stay mapped for as long as a copy of this or one of its tensors lives.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  std::string_view bytes() const { return {start_.get(), size_}; }

  // Some of bytes() as a flat tensor. Writing to it leaves the file alone.
  Tensor tensor(std::string_view part, c10::ScalarType type) const;

 private:
  std::shared_ptr<char> start_;
  std::size_t size_ = 0;
};

// Takes fields from the front of some bytes, and throws Error rather than pass their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  std::string_view take(std::uint64_t count);
  // Little-endian, of up to 8 bytes.
  std::uint64_t number(int bytes);

 private:
  std::string_view rest_;
};

// The number of elements. Throws Error for a shape that no file could hold.
Index checked_element_count(at::IntArrayRef shape);

}  // namespace anyrig::nn
