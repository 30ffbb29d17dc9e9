#include <array>
#include <deque>
#include <future>

#include "geometry/error.hpp"
#include "io/codecs/codecs.hpp"
#include "io/sensors.hpp"

namespace anyrig {
namespace {

// The frames that one half has taken and the other has not. Each is decoded once for both.
struct Whole {
  std::unique_ptr<FrameSource> source;
  std::array<std::deque<SourceFrame>, 2> waiting;

  void read() {
    std::optional<SourceFrame> frame = source->next();
    if (!frame) return;
    if (frame->decode) {
      frame->decode = [pixels = std::async(std::launch::deferred, frame->decode).share()] {
        return pixels.get();
      };
    }
    for (std::deque<SourceFrame>& frames : waiting) frames.push_back(*frame);
  }
};

class Half : public FrameSource {
 public:
  Half(std::shared_ptr<Whole> whole, int side)
      : whole_(std::move(whole)), side_(side), info_(whole_->source->info()) {
    info_.width /= 2;
    info_.number = 2 * info_.number + side;
  }

  const StreamInfo& info() const override { return info_; }

  std::optional<SourceFrame> next() override {
    std::deque<SourceFrame>& waiting = whole_->waiting[side_];
    if (waiting.empty()) whole_->read();
    if (waiting.empty()) return std::nullopt;
    SourceFrame frame = std::move(waiting.front());
    waiting.pop_front();
    frame.decode = [decode = frame.decode, half = cv::Range(side_ * info_.width, (side_ + 1) * info_.width)] {
      const cv::Mat pixels = decode();
      return pixels.empty() ? pixels : pixels.colRange(half).clone();
    };
    return frame;
  }

 private:
  std::shared_ptr<Whole> whole_;
  int side_;
  StreamInfo info_;
};

}  // namespace

void split_side_by_side(Sensors& sensors) {
  for (std::unique_ptr<FrameSource>& source : std::exchange(sensors.cameras, {})) {
    const StreamInfo& info = source->info();
    if (info.width % 2 != 0 || info.width < 2 * kMinImageSide) {
      throw Error("the images in " + info.source.string() + " are " + size_text(info.width, info.height) +
                  ", which does not make two equal images; drop --side-by-side");
    }
    const auto whole = std::make_shared<Whole>(Whole{std::move(source)});
    for (const int side : {0, 1}) sensors.cameras.push_back(std::make_unique<Half>(whole, side));
  }
  sensors.calibration.reset();  // it describes whole images
}

}  // namespace anyrig
