// The module that open_live() loads. Each camera has a thread that receives and decodes all its frames, and
// keeps only the newest.

#include <chrono>
#include <condition_variable>
#include <thread>

#include "io/codecs/codecs.hpp"
#include "io/ffmpeg.hpp"
#include "io/live.hpp"

extern "C" {
#include <libavdevice/avdevice.h>
}

namespace anyrig {
namespace {

using namespace ffmpeg;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kPatience = 5s;       // for a camera that sends nothing
constexpr auto kLongestGroup = 20s;  // of frames that cannot be decoded without an earlier one
constexpr std::int64_t kMaxLagNs = 500'000'000;
constexpr std::size_t kFramesToMeasure = 6;

std::int64_t ns_of(auto time) { return std::chrono::nanoseconds(time.time_since_epoch()).count(); }

// Puts a camera's regular times on this computer's clock, by the frame that took least long to arrive.
class ClockLink {
 public:
  // Returns how much longer than that this one took.
  std::int64_t arrive(std::int64_t camera_ns) {
    constexpr std::int64_t kSteadiness = 5000;  // clocks drift by less than one part in this
    const std::int64_t now_ns = ns_of(Clock::now());
    const std::int64_t delay_ns = now_ns - camera_ns;
    const bool was_late = std::exchange(is_late_, delay_ns - least_delay_ns_ > kMaxLagNs);
    if (!was_late) late_since_ns_ = now_ns;
    // Skipping clears a backlog at once, so a delay that lasts is the camera's or the network's.
    const bool has_jumped = latest_ns_ == 0 || (is_late_ && now_ns - late_since_ns_ > 2 * kMaxLagNs);
    const std::int64_t drift_ns = (now_ns - std::exchange(latest_ns_, now_ns)) / kSteadiness;
    least_delay_ns_ = has_jumped ? delay_ns : std::min(delay_ns, least_delay_ns_ + drift_ns);
    return delay_ns - least_delay_ns_;
  }

  std::int64_t unix_ns(std::int64_t camera_ns) const { return camera_ns + least_delay_ns_ + epoch_ns_; }

 private:
  std::int64_t epoch_ns_ = ns_of(std::chrono::system_clock::now()) - ns_of(Clock::now());
  bool is_late_ = false;
  std::int64_t late_since_ns_ = 0;
  std::int64_t latest_ns_ = 0;
  std::int64_t least_delay_ns_ = 0;
};

class LiveCamera : public FrameSource {
 public:
  explicit LiveCamera(const LiveCameraOptions& options)
      : info_{.source = options.shown_name, .number = options.number} {
    // USB often carries a camera's full rate only as JPEG.
    int status = options.is_device ? connect(options, "mjpeg") : -1;
    if (status < 0) status = connect(options, nullptr);
    check(status);
    for (unsigned i = 0; i < container_->nb_streams && stream_ == nullptr; ++i) {
      if (container_->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
        stream_ = container_->streams[i];
    }
    check(stream_ == nullptr ? AVERROR_STREAM_NOT_FOUND
                             : open_decoder(*stream_, options.threads, FF_THREAD_SLICE, codec_));
    measure();
    thread_ = std::jthread([this] { keep_newest(); });
  }

  ~LiveCamera() override { is_closing_ = true; }

  const StreamInfo& info() const override { return info_; }

  std::optional<SourceFrame> next() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return newest_ || has_ended_; });
    return std::exchange(newest_, std::nullopt);
  }

 private:
  void check(int status) const {
    if (status >= 0) return;
    const std::string reason = status == AVERROR_EXIT ? "it sends no frames" : reason_for(status);
    throw Error("cannot open the camera " + info_.source.string() + " (" + reason +
                "); check its address, its user and password, and that no other program has it");
  }

  bool should_give_up() const { return is_closing_ || Clock::now() > deadline_; }

  int connect(const LiveCameraOptions& options, const char* encoding) {
    AVDictionary* settings = nullptr;
    av_dict_set(&settings, "rtsp_flags", "prefer_tcp", 0);  // lost packets would smear whole seconds
    av_dict_set(&settings, "allowed_media_types", "video", 0);
    av_dict_set(&settings, "input_format", encoding, 0);
    if (options.width > 0)
      av_dict_set(&settings, "video_size", size_text(options.width, options.height).c_str(), 0);
    if (options.fps > 0) av_dict_set(&settings, "framerate", std::to_string(options.fps).c_str(), 0);

    AVFormatContext* opened = avformat_alloc_context();
    opened->interrupt_callback = {
        [](void* self) { return static_cast<LiveCamera*>(self)->should_give_up() ? 1 : 0; }, this};
    if (options.is_device) opened->flags |= AVFMT_FLAG_NONBLOCK;  // a device ignores that callback
    deadline_ = Clock::now() + kPatience;
    const AVInputFormat* const format = av_find_input_format(options.is_device ? "video4linux2" : "rtsp");
    const int status = avformat_open_input(&opened, options.address.c_str(), format, &settings);
    av_dict_free(&settings);
    container_.reset(opened);
    return status;
  }

  // Null once the camera has ended or fallen silent.
  Packet receive_packet() {
    deadline_ = Clock::now() + kPatience;
    for (Packet packet(av_packet_alloc()); !should_give_up(); av_packet_unref(packet.get())) {
      const int status = av_read_frame(container_.get(), packet.get());
      if (status == AVERROR(EAGAIN)) std::this_thread::sleep_for(1ms);
      if (status < 0 && status != AVERROR(EAGAIN)) break;
      if (status >= 0 && packet->stream_index == stream_->index) return packet;
    }
    return nullptr;
  }

  std::int64_t camera_ns(std::int64_t ticks) const {
    constexpr std::int64_t kLimitNs = std::int64_t{1} << 61;
    return std::clamp(av_rescale_q(ticks, stream_->time_base, kNanosecond), -kLimitNs, kLimitNs);
  }

  // If even decoding falls behind, this skips to a frame that needs no earlier one.
  Picture receive_picture() {
    const Clock::time_point limit = Clock::now() + kLongestGroup;
    Picture picture(av_frame_alloc());
    for (bool is_skipping = false; Clock::now() < limit;) {
      if (avcodec_receive_frame(codec_.get(), picture.get()) >= 0 && picture->pts != AV_NOPTS_VALUE)
        return picture;
      const Packet packet = receive_packet();
      if (!packet) break;
      const bool is_late = packet->pts != AV_NOPTS_VALUE && clock_.arrive(camera_ns(packet->pts)) > kMaxLagNs;
      is_skipping = is_late || (is_skipping && (packet->flags & AV_PKT_FLAG_KEY) == 0);
      if (!is_skipping) avcodec_send_packet(codec_.get(), packet.get());
    }
    return nullptr;
  }

  // The first frames give the size and the rate, and time for the clocks to be linked.
  void measure() {
    std::vector<std::int64_t> gaps_ns;
    for (Picture previous; gaps_ns.size() + 1 < kFramesToMeasure;) {
      Picture picture = receive_picture();
      check(picture ? 0 : AVERROR_EXIT);
      if (previous) gaps_ns.push_back(camera_ns(picture->pts) - camera_ns(previous->pts));
      info_.width = picture->width;
      info_.height = picture->height;
      previous = std::move(picture);
    }
    check_image_size(info_.width, info_.height, info_.source.string());
    std::ranges::sort(gaps_ns);
    info_.period_ns = std::max<std::int64_t>(gaps_ns[gaps_ns.size() / 2], 0);
  }

  void keep_newest() {
    const auto converter = std::make_shared<Converter>(cv::Size(info_.width, info_.height), 0);
    for (std::int64_t time_ns = 0; !has_ended_;) {
      const std::shared_ptr<const AVFrame> picture = receive_picture();
      const std::scoped_lock lock(mutex_);
      has_ended_ = picture == nullptr;
      if (picture) {
        time_ns = std::max(time_ns + 1, clock_.unix_ns(camera_ns(picture->pts)));
        newest_ = converter->frame_of(picture, info_.source.string(), time_ns);
      }
      changed_.notify_all();
    }
  }

  StreamInfo info_;
  std::atomic<bool> is_closing_ = false;
  Clock::time_point deadline_;
  Container container_;
  const AVStream* stream_ = nullptr;
  Codec codec_;
  ClockLink clock_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<SourceFrame> newest_;
  bool has_ended_ = false;
  std::jthread thread_;  // last, so that it is joined first
};

}  // namespace

FrameSource* anyrig_open_live(const LiveCameraOptions& options) {
  av_log_set_level(AV_LOG_QUIET);  // its messages would also hold the password
  avdevice_register_all();
  return new LiveCamera(options);
}

}  // namespace anyrig
