#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "geometry/error.hpp"

namespace anyrig {

class DamagedBytes : public Error {
 public:
  using Error::Error;
};

// Takes the fields of a binary format in turn. Throws DamagedBytes, starting with `place` if the bytes run
// out.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::string place) : rest_(bytes), place_(std::move(place)) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size())
      throw DamagedBytes(place_ + " is damaged: a field runs past its end; copy the file again");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number read(std::endian order = std::endian::little) {
    std::array<char, sizeof(Number)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  // A 32-bit length, and that many bytes.
  std::string_view sized() { return take(read<std::uint32_t>()); }

 private:
  std::string_view rest_;
  std::string place_;
};

}  // namespace anyrig
