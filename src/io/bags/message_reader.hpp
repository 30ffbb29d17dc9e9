#pragma once

#include <vector>

#include "io/bags/bag_file.hpp"
#include "io/byte_reader.hpp"

namespace anyrig::bags {

// Takes a ROS message's fields in turn. ROS 1 packs them; ROS 2's CDR aligns them, in either byte order.
// Throws as ByteReader does.
class MessageReader {
 public:
  struct Header {
    std::int64_t stamp_ns = 0;
    std::string frame;
  };

  MessageReader(Bytes bytes, bool is_cdr, const std::string& place)
      : bytes_(std::move(bytes)), in_(bytes_.view, place), is_cdr_(is_cdr) {
    if (!is_cdr) return;
    const char representation = in_.take(4)[1];
    order_ = (representation & 1) != 0 ? std::endian::little : std::endian::big;
    alignment_ = representation < 2 ? 8 : 4;
    length_ = in_.rest().size();
  }

  template <class Number>
  Number number() {
    in_.take((in_.rest().size() - length_) % std::min(sizeof(Number), alignment_));
    return in_.read<Number>(order_);
  }

  std::uint32_t count() { return number<std::uint32_t>(); }

  // Valid while this reader lives.
  std::string_view bytes() { return in_.take(count()); }

  std::string text() {
    const std::string_view text = bytes();
    return std::string(text.substr(0, text.find('\0')));
  }

  std::vector<double> doubles(std::size_t count) {
    std::vector<double> values;
    while (values.size() < count) values.push_back(number<double>());
    return values;
  }

  // As tf does, this ignores a leading slash.
  std::string frame() {
    const std::string name = text();
    return name.starts_with('/') ? name.substr(1) : name;
  }

  std::int64_t stamp_ns() {
    if (!is_cdr_) count();  // sequence number
    const std::int64_t seconds = is_cdr_ ? std::int64_t{number<std::int32_t>()} : std::int64_t{count()};
    return seconds * 1'000'000'000 + count();
  }

  Header header() { return {stamp_ns(), frame()}; }

 private:
  Bytes bytes_;
  ByteReader in_;
  bool is_cdr_;
  std::endian order_ = std::endian::little;
  std::size_t alignment_ = 1;
  std::size_t length_ = 0;  // of what follows CDR's header
};

}  // namespace anyrig::bags
