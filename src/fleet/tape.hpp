#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace anyrig::fleet {

// No message is longer, and no record unpacks to more.
constexpr std::size_t kMaxMessageBytes = 16 << 20;

// Bytes that are being written or read. Each pass() writes its argument, or replaces it with what it reads,
// so one function describes both directions. Reading past the end throws Error.
class Tape {
 public:
  Tape() = default;
  explicit Tape(std::string bytes) : bytes_(std::move(bytes)), is_reading_(true) {}

  // Small numbers of either sign take one byte.
  template <typename Integer>
  void pass(Integer& value) {
    value = static_cast<Integer>(pass_integer(static_cast<std::int64_t>(value)));
  }
  void pass(std::string& text);
  void pass_bytes(std::span<std::byte> bytes);

  // As its difference from `previous`, which it then becomes.
  std::int64_t pass_change(std::int64_t value, std::int64_t& previous);

  // Passes the count, then calls `pass_one` on each. A false count claims no memory.
  template <typename T, typename Function>
  void pass_each(std::vector<T>& values, const Function& pass_one) {
    std::size_t count = values.size();
    pass(count);
    for (std::size_t i = 0; i < count; ++i) pass_one(i < values.size() ? values[i] : values.emplace_back());
  }

  // Throws Error unless all has been read.
  void expect_end() const;

  bool is_reading() const { return is_reading_; }
  const std::string& bytes() const { return bytes_; }

 private:
  std::int64_t pass_integer(std::int64_t value);
  const char* take(std::size_t count);

  std::string bytes_;
  std::size_t position_ = 0;
  bool is_reading_ = false;
};

// Each tape is compressed by itself, so values of one sort belong on one tape.
std::string compress(std::span<const Tape> tapes);
std::vector<Tape> decompress(std::string bytes, std::size_t tape_count);

}  // namespace anyrig::fleet
