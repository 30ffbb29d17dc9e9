#include <algorithm>

#include "io/bags/image_message.hpp"
#include "io/bags/image_topics.hpp"
#include "io/bags/message_reader.hpp"
#include "io/pixels.hpp"

namespace anyrig::bags {
namespace {

constexpr std::int64_t kLatestNs = std::int64_t{1} << 62;

std::optional<std::int64_t> stamp_of(const std::optional<Message>& message, const Topic& topic) {
  constexpr std::size_t kStampBytes = 12;
  const Bytes start = message ? message->read(kStampBytes) : Bytes();
  if (start.view.size() < kStampBytes) return std::nullopt;
  return MessageReader(start, topic.is_cdr, "").stamp_ns();
}

// Empty unless it is like the first: one odd frame is no reason to end a run.
cv::Mat decode_like(const Message& message, const ImageTopic& first) {
  try {
    const cv::Mat pixels = decode_image(message, first.topic, "").pixels;
    return pixels.size() == first.size && pixels.depth() == first.depth ? pixels : cv::Mat();
  } catch (const Error&) {
    return {};
  }
}

class TopicSource : public FrameSource {
 public:
  TopicSource(std::shared_ptr<const Bag> bag, const ImageTopic& topic, int number,
              std::optional<double> depth_units_per_m, Warnings& warnings)
      : bag_(std::move(bag)), topic_(std::make_shared<ImageTopic>(topic)), cursor_(bag_->read(topic.topic)) {
    info_ = {topic.size.width,
             topic.size.height,
             static_cast<int>(std::min<std::int64_t>(topic.topic.messages, INT_MAX)),
             find_period_ns(),
             bag_->place_of(topic.topic),
             number,
             is_rectified_topic(topic.topic.name)};
    if (info_.period_ns == 0 && info_.frames > 2) {
      has_stamps_ = false;
      info_.period_ns = find_period_ns();
      warnings.add("the header stamps on " + topic.topic.name +
                   " do not advance, so the times of recording were used");
    }
    if (topic.is_depth) {
      scale_ = depth_units_per_m.value_or(topic.depth == CV_16U ? 1000 : 1);
    } else if (topic.depth == CV_16U) {
      scale_ = gain_to_8_bits(topic.topic.messages, [&](std::int64_t i) {
        return decode_like(bag_->read(topic.topic, i)().value_or(Message()), topic);
      });
    }
  }

  const StreamInfo& info() const override { return info_; }

  std::optional<SourceFrame> next() override {
    const std::optional<Message> message = cursor_();
    if (!message) return std::nullopt;
    const auto decode = [message = *message, topic = topic_, scale = scale_] {
      cv::Mat pixels = decode_like(message, *topic);
      if (pixels.empty() || (!topic->is_depth && pixels.depth() == CV_8U)) return pixels;
      if (topic->is_depth) return to_metres(pixels, scale);
      pixels.convertTo(pixels, CV_8U, scale);
      return pixels;
    };
    return SourceFrame{info_.source.string() + ", message " + std::to_string(position_++), time_of(message),
                       decode};
  }

 private:
  std::optional<std::int64_t> time_of(const std::optional<Message>& message) const {
    const std::optional<std::int64_t> stamp_ns = stamp_of(message, topic_->topic);
    return has_stamps_ || !stamp_ns ? stamp_ns : std::clamp<std::int64_t>(message->log_time_ns, 0, kLatestNs);
  }

  std::int64_t find_period_ns() const {
    constexpr std::size_t kMessages = 10;
    const Cursor cursor = bag_->read(topic_->topic);
    std::vector<std::int64_t> times_ns;
    for (std::optional<Message> message; times_ns.size() < kMessages && (message = cursor());) {
      if (const std::optional<std::int64_t> time_ns = time_of(message)) times_ns.push_back(*time_ns);
    }
    return median_period_ns(times_ns);
  }

  std::shared_ptr<const Bag> bag_;
  std::shared_ptr<const ImageTopic> topic_;
  Cursor cursor_;
  StreamInfo info_;
  bool has_stamps_ = true;
  double scale_ = 1;  // the units in a metre of depth, or the gain of 16-bit pictures
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> open_topic(std::shared_ptr<const Bag> bag, const ImageTopic& topic, int number,
                                        std::optional<double> depth_units_per_m, Warnings& warnings) {
  return std::make_unique<TopicSource>(std::move(bag), topic, number, depth_units_per_m, warnings);
}

std::optional<std::pair<std::int64_t, std::int64_t>> time_span_ns(const Bag& bag, const Topic& topic) {
  const std::optional<std::int64_t> first = stamp_of(bag.read(topic)(), topic);
  const std::optional<std::int64_t> last = stamp_of(bag.read(topic, topic.messages - 1)(), topic);
  return first && last ? std::optional(std::pair(*first, *last)) : std::nullopt;
}

}  // namespace anyrig::bags
