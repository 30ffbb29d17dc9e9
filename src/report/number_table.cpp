#include "report/number_table.hpp"

#include <bit>
#include <cstdint>
#include <span>

namespace anyrig {

void NumberTable::append_base64(std::string& text) const {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::span bytes = std::as_bytes(std::span(numbers_));
  // Zeros fill the last group of three; the page reads only whole floats.
  const auto byte = [&](std::size_t i) {
    return i < bytes.size() ? static_cast<std::uint32_t>(bytes[i]) : 0;
  };
  const std::size_t start = text.size();
  text.resize(start + (bytes.size() + 2) / 3 * 4);
  char* digit = text.data() + start;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const std::uint32_t group = byte(i) << 16 | byte(i + 1) << 8 | byte(i + 2);
    for (const int shift : {18, 12, 6, 0}) *digit++ = kDigits[group >> shift & 63];
  }
}

}  // namespace anyrig
