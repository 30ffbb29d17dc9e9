// OpenCV can only tell an image's size by decoding it, and a small file may claim gigabytes.

#include <sstream>

#include "io/byte_reader.hpp"
#include "io/codecs/codecs.hpp"

namespace anyrig {
namespace {

ByteReader reader_at(std::string_view bytes, std::uint64_t offset) {
  ByteReader in(bytes, "");
  in.take(offset);
  return in;
}

StatedSize size_of_bmp(std::string_view bytes) {
  ByteReader in = reader_at(bytes, 14);
  if (in.read<std::uint32_t>() == 12) return {in.read<std::uint16_t>(), in.read<std::uint16_t>()};
  return {in.read<std::int32_t>(), std::abs(std::int64_t{in.read<std::int32_t>()})};
}

std::optional<StatedSize> size_of_pnm(std::string_view bytes) {
  std::istringstream header{std::string(bytes.substr(2, 4096))};
  const auto next = [&](std::int64_t& number) {
    while ((header >> std::ws).peek() == '#') header.ignore(4096, '\n');
    return !(header >> number).fail();
  };
  StatedSize size;
  return next(size.width) && next(size.height) ? std::optional(size) : std::nullopt;
}

StatedSize size_of_tiff(std::string_view bytes) {
  constexpr int kBigTiff = 43, kWidthTag = 256, kHeightTag = 257, kShortType = 3, kLongType = 4;
  const std::endian order = bytes[0] == 'I' ? std::endian::little : std::endian::big;
  ByteReader in = reader_at(bytes, 2);
  const auto number = [&](int size) -> std::uint64_t {
    if (size == 2) return in.read<std::uint16_t>(order);
    return size == 4 ? in.read<std::uint32_t>(order) : in.read<std::uint64_t>(order);
  };
  const int word = number(2) == kBigTiff ? 8 : 4;
  in.take(word - 4);
  in = reader_at(bytes, number(word));
  StatedSize size;
  for (std::uint64_t entries = number(word == 8 ? 8 : 2); entries > 0; --entries) {
    const std::uint64_t tag = number(2), type = number(2);
    in.take(word);  // the count of values
    const int value_bytes = type == kShortType ? 2 : type == kLongType ? 4 : word;
    const auto value = static_cast<std::int64_t>(number(value_bytes));
    in.take(word - value_bytes);
    if (tag == kWidthTag) size.width = value;
    if (tag == kHeightTag) size.height = value;
  }
  return size;
}

StatedSize size_of_webp(std::string_view bytes) {
  constexpr std::uint32_t k14Bits = 0x3FFF, k24Bits = 0xFFFFFF;
  const auto word_at = [&](int offset) { return reader_at(bytes, offset).read<std::uint32_t>(); };
  const std::string_view kind = reader_at(bytes, 12).take(4);
  if (kind == "VP8X") return {(word_at(24) & k24Bits) + 1, (word_at(26) >> 8) + 1};
  if (kind == "VP8L") return {(word_at(21) & k14Bits) + 1, (word_at(21) >> 14 & k14Bits) + 1};
  return {word_at(26) & k14Bits, word_at(26) >> 16 & k14Bits};
}

}  // namespace

std::optional<StatedSize> stated_size(std::string_view bytes) {
  try {
    if (bytes.starts_with("BM")) return size_of_bmp(bytes);
    if (bytes.starts_with("II") || bytes.starts_with("MM")) return size_of_tiff(bytes);
    if (bytes.starts_with("RIFF")) return size_of_webp(bytes);
    if (bytes.starts_with('P') && bytes.size() > 2) return size_of_pnm(bytes);
  } catch (const DamagedBytes&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace anyrig
