#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <opencv2/core/mat.hpp>

// Getting bytes out of a bag's files.
namespace anyrig::bags {

// Of a chunk or message, unpacked. It holds the largest image.
constexpr std::uint64_t kMaxChunkBytes = std::uint64_t{1} << 29;

constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";

// Bytes that keep their buffer alive. A matrix is one that is shared, and not cleared first.
struct Bytes {
  cv::Mat buffer;
  std::string_view view;

  static Bytes all_of(const cv::Mat& row) {
    return {row, {reinterpret_cast<const char*>(row.data), row.total()}};
  }
};

// A file that any thread may read anywhere, even once it is deleted.
class OpenFile {
 public:
  // `name` is for messages. Throws Error.
  OpenFile(const std::filesystem::path& path, std::string name);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }

  // Fewer bytes at the file's end. Throws Error for more than kMaxChunkBytes.
  Bytes read(std::uint64_t offset, std::uint64_t count) const;

 private:
  std::string name_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

// Throws Error if it exceeds kMaxChunkBytes.
void check_chunk_size(std::uint64_t bytes, const std::string& file);

enum class Compression : std::uint8_t { kNone, kLz4, kBzip2, kZstd };

// By the name that a bag gives it. Throws Error.
Compression compression_named(std::string_view name, const std::string& file);

// Up to `limit` bytes: fewer if the input ends early, and none if it is damaged.
Bytes decompress(Compression compression, const Bytes& input, std::uint64_t limit);

// A file that rosbag2 compressed as a whole, unpacked into the temporary folder until this is destroyed.
class UnpackedFile {
 public:
  // Throws Error.
  explicit UnpackedFile(const OpenFile& packed);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace anyrig::bags
