#include "io/camera_stream.hpp"

#include <thread>

#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace anyrig {
namespace {

struct Tally {
  std::thread::id consumer = std::this_thread::get_id();
  std::atomic<int> decoded = 0;
  std::atomic<int> decoded_elsewhere = 0;
};

// A hundred frames, of which the odd ones fail to decode.
class CountingSource : public FrameSource {
 public:
  explicit CountingSource(Tally& tally) : tally_(&tally) {}
  const StreamInfo& info() const override { return info_; }

  std::optional<SourceFrame> next() override {
    if (position_ == info_.frames) return std::nullopt;
    const int index = position_++;
    return SourceFrame{std::to_string(index), index, [tally = tally_, index] {
                         ++tally->decoded;
                         if (std::this_thread::get_id() != tally->consumer) ++tally->decoded_elsewhere;
                         return index % 2 == 0 ? cv::Mat(1, 1, CV_8U) : cv::Mat();
                       }};
  }

 private:
  Tally* tally_;
  StreamInfo info_{64, 48, 100};
  int position_ = 0;
};

// Takes all frames on `threads` threads, hands each to `use`, and returns the warnings.
template <class Use>
std::vector<std::string> consume(int threads, Tally& tally, Use use) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  const auto warnings = std::make_shared<Warnings>();
  tbb::task_arena(threads).execute([&] {
    Decoder decoder;
    CameraStream stream(0, std::make_unique<CountingSource>(tally), std::nullopt, decoder, warnings);
    while (stream.next_time_ns()) use(stream.take());
  });
  return warnings->lines();
}

TEST(CameraStream, DecodesOnlyWhatIsAskedForAndOnlyOnce) {
  Tally tally;
  consume(3, tally, [](const Image& image) {
    if (image.time_ns % 2 != 0) return;
    EXPECT_EQ(image.pixels().data, image.pixels().data);
  });
  EXPECT_EQ(tally.decoded, 50);
}

TEST(CameraStream, DecodesAFewFramesAheadWhenInDemand) {
  Tally tally;
  consume(2, tally, [&](const Image& image) {
    image.pixels();
    EXPECT_LE(tally.decoded, image.time_ns + 5);
    if (image.time_ns != 50) return;
    for (int waits = 0; tally.decoded < 55 && waits < 10'000; ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_EQ(tally.decoded, 55);
  });
  EXPECT_EQ(tally.decoded, 100);
}

TEST(CameraStream, OneThreadMeansOneThread) {
  Tally tally;
  consume(1, tally, [](const Image& image) { image.pixels(); });
  EXPECT_EQ(tally.decoded, 100);
  EXPECT_EQ(tally.decoded_elsewhere, 0);
}

TEST(CameraStream, FramesDecodedInVainAreNotCounted) {
  for (const int threads : {1, 2, 5}) {
    Tally tally;
    const auto warnings = consume(threads, tally, [](const Image& image) {
      if (image.time_ns < 40) image.pixels();
      if (image.time_ns == 39) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    });
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_TRUE(warnings[0].starts_with("skipped 20 frames")) << warnings[0];
  }
}

TEST(CameraStream, ImagesOutliveTheirStream) {
  Tally tally;
  std::vector<Image> images;
  consume(2, tally, [&](const Image& image) { images.push_back(image); });
  EXPECT_FALSE(images.at(98).pixels().empty());
}

}  // namespace
}  // namespace anyrig
