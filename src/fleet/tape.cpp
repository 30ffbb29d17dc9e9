#include "fleet/tape.hpp"

#include <cstring>
#include <memory>

#include <libdeflate.h>

#include "geometry/error.hpp"

namespace anyrig::fleet {
namespace {

void add_within_limit(std::size_t& total, std::size_t size) {
  if (size > kMaxMessageBytes - total)
    throw Error("it unpacks to more than the limit of " + std::to_string(kMaxMessageBytes >> 20) + " MiB");
  total += size;
}

}  // namespace

const char* Tape::take(std::size_t count) {
  if (count > bytes_.size() - position_) throw Error("it ends early");
  position_ += count;
  return bytes_.data() + position_ - count;
}

std::int64_t Tape::pass_integer(std::int64_t value) {
  if (!is_reading_) {
    std::uint64_t folded = static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
    for (; folded >= 128; folded >>= 7) bytes_ += static_cast<char>(folded | 128);
    bytes_ += static_cast<char>(folded);
    return value;
  }
  std::uint64_t folded = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*take(1));
    folded |= static_cast<std::uint64_t>(byte & 127) << shift;
    if (byte < 128) return static_cast<std::int64_t>(folded >> 1 ^ -(folded & 1));
  }
  throw Error("a number is too long");
}

void Tape::pass(std::string& text) {
  std::size_t size = text.size();
  pass(size);
  if (is_reading_) {
    text.assign(take(size), size);
  } else {
    bytes_ += text;
  }
}

void Tape::pass_bytes(std::span<std::byte> bytes) {
  if (is_reading_) {
    std::memcpy(bytes.data(), take(bytes.size()), bytes.size());
  } else {
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
}

std::int64_t Tape::pass_change(std::int64_t value, std::int64_t& previous) {
  std::uint64_t change = static_cast<std::uint64_t>(value) - previous;  // unsigned, so that it may wrap
  pass(change);
  return previous = static_cast<std::int64_t>(previous + change);
}

void Tape::expect_end() const {
  if (position_ != bytes_.size()) throw Error("it has bytes to spare");
}

std::string compress(std::span<const Tape> tapes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(10), libdeflate_free_compressor);
  Tape joined;
  std::size_t total = 0;
  for (const Tape& tape : tapes) {
    std::size_t size = tape.bytes().size();
    add_within_limit(total, size);
    joined.pass(size);
    if (size == 0) continue;
    std::string packed(libdeflate_deflate_compress_bound(compressor.get(), size), '\0');
    packed.resize(libdeflate_deflate_compress(compressor.get(), tape.bytes().data(), size, packed.data(),
                                              packed.size()));
    joined.pass(packed);
  }
  return joined.bytes();
}

std::vector<Tape> decompress(std::string bytes, std::size_t tape_count) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Tape joined(std::move(bytes));
  std::vector<Tape> tapes;
  for (std::size_t total = 0; tapes.size() < tape_count;) {
    std::size_t size = 0;
    joined.pass(size);
    add_within_limit(total, size);
    std::string packed, plain(size, '\0');
    if (size > 0) {
      joined.pass(packed);
      if (libdeflate_deflate_decompress(decompressor.get(), packed.data(), packed.size(), plain.data(), size,
                                        nullptr) != LIBDEFLATE_SUCCESS)
        throw Error("it cannot be decompressed");
    }
    tapes.emplace_back(std::move(plain));
  }
  joined.expect_end();
  return tapes;
}

}  // namespace anyrig::fleet
