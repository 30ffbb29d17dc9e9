// Datasets ship PNG, and decoding it costs more than tracking it. Inflating the whole image with libdeflate
// takes half the time of libpng's row-by-row zlib.

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include <libdeflate.h>

#include "io/codecs/codecs.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kSignatureBytes = 8;
constexpr std::size_t kChunkFrameBytes = 12;  // length and type before the data, checksum after
constexpr std::size_t kHeaderBytes = 13;

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

struct Chunk {
  std::string_view bytes;

  std::string_view type() const { return bytes.substr(4, 4); }
  std::string_view data() const { return bytes.substr(8, bytes.size() - kChunkFrameBytes); }
  bool is_critical() const { return type()[0] <= 'Z'; }
  bool is_intact() const {
    return libdeflate_crc32(0, &bytes[4], bytes.size() - 8) == big_endian(bytes.substr(bytes.size() - 4));
  }
};

// The chunks that the pixels depend on; none if any is damaged or the end is missing.
std::vector<Chunk> critical_chunks(std::string_view bytes) {
  std::vector<Chunk> chunks;
  while (bytes.size() >= kChunkFrameBytes && big_endian(bytes) <= bytes.size() - kChunkFrameBytes) {
    const Chunk chunk{bytes.substr(0, big_endian(bytes) + kChunkFrameBytes)};
    bytes.remove_prefix(chunk.bytes.size());
    if (!chunk.is_critical()) continue;
    if (!chunk.is_intact()) break;
    chunks.push_back(chunk);
    if (chunk.type() == "IEND") return chunks;
  }
  return {};
}

// The buffers between a file and its image are kept, since fresh pages for them cost a third of the time.
bool inflate(const std::vector<Chunk>& chunks, cv::Mat& rows) {
  thread_local std::string stream;
  stream.clear();
  stream.reserve(chunks.back().bytes.data() - chunks.front().bytes.data());
  for (const Chunk& chunk : chunks) {
    if (chunk.type() == "IDAT") stream += chunk.data();
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), rows.data, rows.total(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

// The neighbour nearest to left + up - corner. Each pixel waits for the one to its left, so this form of it
// has the shortest chain of operations, and masks for branches that image noise would mispredict.
int paeth(int left, int up, int corner) {
  const auto select = [](bool condition, int a, int b) {
    return b ^ ((a ^ b) & -static_cast<int>(condition));
  };
  const int pivot = 3 * corner - up - left;
  const int low = std::min(left, up);
  const int high = std::max(left, up);
  return select(pivot <= low, high, select(high <= pivot, low, corner));
}

// Keeps the first kBytes of each stored pixel, which drops alpha, and reverses them, which turns big-endian
// RGB into little-endian BGR.
template <int kBytes, class Predictor>
void unfilter_row(const uchar* in, int stride, const uchar* above, uchar* out, int width, Predictor predict) {
  std::array<uchar, kBytes> left{};
  std::array<uchar, kBytes> corner{};
  for (int x = 0; x < width; ++x, in += stride, above += kBytes, out += kBytes) {
#pragma GCC unroll 6
    for (int i = 0; i < kBytes; ++i) {
      const uchar up = above[i];
      out[i] = left[i] = static_cast<uchar>(in[kBytes - 1 - i] + predict(left[i], up, corner[i]));
      corner[i] = up;
    }
  }
}

template <int kBytes>
cv::Mat unfilter(const cv::Mat& rows, int stride, cv::Mat image) {
  static_assert(std::endian::native == std::endian::little);
  const std::vector<uchar> zeros(image.step[0]);
  for (int y = 0; y < image.rows; ++y) {
    const auto undo = [&](auto predict) {
      const uchar* above = y > 0 ? image.ptr(y - 1) : zeros.data();
      unfilter_row<kBytes>(rows.ptr(y) + 1, stride, above, image.ptr(y), image.cols, predict);
    };
    // clang-format off
    switch (*rows.ptr(y)) {
      case 0: undo([](int, int, int) { return 0; }); break;
      case 1: undo([](int left, int, int) { return left; }); break;
      case 2: undo([](int, int up, int) { return up; }); break;
      case 3: undo([](int left, int up, int) { return (left + up) / 2; }); break;
      case 4: undo([](int left, int up, int corner) { return paeth(left, up, corner); }); break;
      default: return {};
    }
    // clang-format on
  }
  return image;
}

}  // namespace

cv::Mat decode_png(std::string_view bytes) {
  const std::vector<Chunk> chunks = critical_chunks(bytes.substr(std::min(kSignatureBytes, bytes.size())));
  if (chunks.empty() || chunks[0].type() != "IHDR" || chunks[0].data().size() != kHeaderBytes) return {};
  const std::string_view header = chunks[0].data();
  const std::int64_t width = big_endian(header);
  const std::int64_t height = big_endian(header.substr(4));
  check_image_size(width, height);
  const int bits = static_cast<uchar>(header[8]);
  const bool has_palette = (header[9] & 1) != 0;
  const int channels = (header[9] & 2) != 0 ? 3 : 1;
  const int alpha_channels = (header[9] & 4) != 0 ? 1 : 0;
  const bool is_interlaced = header[12] != 0;

  if (has_palette || is_interlaced || (bits != 8 && bits != 16)) {
    // Given only checked, critical chunks, libpng has nothing to complain about.
    std::string checked(bytes.substr(0, kSignatureBytes));
    for (const Chunk& chunk : chunks) checked += chunk.bytes;
    return decode_with_opencv(checked);
  }

  cv::Mat image(static_cast<int>(height), static_cast<int>(width),
                CV_MAKETYPE(bits == 8 ? CV_8U : CV_16U, channels));
  const int stride = (channels + alpha_channels) * bits / 8;
  const int row_bytes = 1 + image.cols * stride;  // each starts with the number of its filter
  thread_local std::vector<uchar> filtered;
  filtered.resize(std::max(filtered.size(), static_cast<std::size_t>(image.rows) * row_bytes));
  cv::Mat rows(image.rows, row_bytes, CV_8U, filtered.data());
  if (!inflate(chunks, rows)) return {};
  if (channels == 1) return bits == 8 ? unfilter<1>(rows, stride, image) : unfilter<2>(rows, stride, image);
  return bits == 8 ? unfilter<3>(rows, stride, image) : unfilter<6>(rows, stride, image);
}

}  // namespace anyrig
