#include "vision/pyramid.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/pyramid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<std::uint16_t, 32>;
using Bytes = hn::Rebind<std::uint8_t, Words>;
using Word = hn::Vec<Words>;

Word binomial(Word a, Word b, Word c, Word d, Word e) {
  const Word middle = hn::ShiftLeft<2>(hn::Add(hn::Add(b, d), c));
  return hn::Add(hn::Add(hn::Add(a, e), hn::Add(c, c)), middle);
}

// Blurs by (1 4 6 4 1) / 16 both ways around `source_row`, and keeps every other pixel.
void halve_row(const Plane& source, int source_row, std::uint16_t* sums, std::uint8_t* target, int width) {
  const Words words;
  const Bytes bytes;
  const int lanes = static_cast<int>(hn::Lanes(words));
  for (int x = 0; x < 2 * width + 4; x += lanes) {
    const auto load = [&](int dy) HWY_ATTR {
      return hn::PromoteTo(words, hn::LoadU(bytes, source.row(source_row + dy) + x - 2));
    };
    hn::StoreU(binomial(load(-2), load(-1), load(0), load(1), load(2)), words, sums + x);
  }
  for (int x = 0; x < width; x += lanes, sums += 2 * hn::Lanes(words)) {
    Word a, b, c, d, e, unused;  // NOLINT(readability-isolate-declaration)
    hn::LoadInterleaved2(words, sums, a, b);
    hn::LoadInterleaved2(words, sums + 2, c, d);
    hn::LoadInterleaved2(words, sums + 4, e, unused);
    const Word rounded = hn::Add(binomial(a, b, c, d, e), hn::Set(words, 128));
    hn::StoreU(hn::TruncateTo(bytes, hn::ShiftRight<8>(rounded)), bytes, target + x);
  }
}

void grey_row(const std::uint8_t* bgr, std::uint8_t* target, int width) {
  const Words words;
  const Bytes bytes;
  const int lanes = static_cast<int>(hn::Lanes(words));
  constexpr int kBlue = 29;
  constexpr int kGreen = 150;
  constexpr int kRed = 77;
  int x = 0;
  for (; x + lanes <= width; x += lanes, bgr += 3 * hn::Lanes(words)) {
    hn::Vec<Bytes> blue, green, red;  // NOLINT(readability-isolate-declaration)
    hn::LoadInterleaved3(bytes, bgr, blue, green, red);
    Word sum = hn::MulAdd(hn::PromoteTo(words, blue), hn::Set(words, kBlue), hn::Set(words, 128));
    sum = hn::MulAdd(hn::PromoteTo(words, green), hn::Set(words, kGreen), sum);
    sum = hn::MulAdd(hn::PromoteTo(words, red), hn::Set(words, kRed), sum);
    hn::StoreU(hn::TruncateTo(bytes, hn::ShiftRight<8>(sum)), bytes, target + x);
  }
  for (; x < width; ++x, bgr += 3) target[x] = (kBlue * bgr[0] + kGreen * bgr[1] + kRed * bgr[2] + 128) >> 8;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {
namespace {

HWY_EXPORT(halve_row);
HWY_EXPORT(grey_row);

constexpr int kMinLevels = 3;
constexpr int kMinSide = 20;
constexpr int kVectorSlack = 80;  // whole vectors may be read and written past a row's end

void repeat_edges(const Plane& plane, std::uint8_t* first) {
  constexpr int kBorder = Pyramid::kBorder;
  const auto row = [&](std::ptrdiff_t y) { return first + y * plane.stride; };
  for (int y = 0; y < plane.height; ++y) {
    std::memset(row(y) - kBorder, row(y)[0], kBorder);
    std::memset(row(y) + plane.width, row(y)[plane.width - 1], kBorder);
  }
  for (int step = 1; step <= kBorder; ++step) {
    std::memcpy(row(-step) - kBorder, row(0) - kBorder, plane.stride);
    std::memcpy(row(plane.height - 1 + step) - kBorder, row(plane.height - 1) - kBorder, plane.stride);
  }
}

}  // namespace

void Pyramid::allocate(int width, int height) {
  column_sums_.assign(width + 2 * kVectorSlack, 0);
  planes_.clear();
  std::vector<std::size_t> starts;
  std::size_t size = 0;
  while (planes_.size() < kMinLevels || std::min(width, height) >= kMinSide) {
    const std::size_t stride = width + 2 * kBorder + kVectorSlack;
    planes_.push_back({nullptr, width, height, static_cast<int>(stride)});
    starts.push_back(size + kBorder * stride + kBorder);
    size += stride * (height + 2 * kBorder);
    width = (width + 1) / 2;
    height = (height + 1) / 2;
  }
  storage_.assign(size, 0);
  for (std::size_t level = 0; level < planes_.size(); ++level) planes_[level].data = &storage_[starts[level]];
}

bool Pyramid::is_masked(float x, float y, float half_side) const {
  if (mask_.empty()) return false;
  const auto stretch = [](float at, int from, int to) {
    return std::clamp(static_cast<int>((at + 0.5F) * to / from), 0, to - 1);
  };
  for (const float dy : {-half_side, 0.0F, half_side}) {
    const std::uint8_t* const row = mask_.ptr(stretch(y + dy, planes_[0].height, mask_.rows));
    for (const float dx : {-half_side, 0.0F, half_side}) {
      if (row[stretch(x + dx, planes_[0].width, mask_.cols)] == 0) return true;
    }
  }
  return false;
}

void Pyramid::build(const cv::Mat& image, const cv::Mat& mask) {
  mask_ = mask;
  if (planes_.empty() || planes_[0].width != image.cols || planes_[0].height != image.rows) {
    allocate(image.cols, image.rows);
  }
  for (int level = 0; level <= top_level(); ++level) {
    const Plane& plane = planes_[level];
    std::uint8_t* const first = &storage_[plane.data - storage_.data()];
    std::uint8_t* row = first;
    for (int y = 0; y < plane.height; ++y, row += plane.stride) {
      if (level > 0) {
        HWY_DYNAMIC_DISPATCH(halve_row)(planes_[level - 1], 2 * y, column_sums_.data(), row, plane.width);
      } else if (image.channels() == 3) {
        HWY_DYNAMIC_DISPATCH(grey_row)(image.ptr(y), row, plane.width);
      } else {
        std::memcpy(row, image.ptr(y), plane.width);
      }
    }
    repeat_edges(plane, first);
  }
}

}  // namespace anyrig
#endif
