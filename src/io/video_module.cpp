// The module that open_video() loads. Frames must be decoded in turn, but only those asked for are converted.

#include <array>
#include <cmath>
#include <mutex>

#include <opencv2/core.hpp>

#include "io/codecs/codecs.hpp"
#include "io/video.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
#include <libswscale/swscale.h>
}

namespace anyrig {
namespace {

constexpr AVRational kNanosecond{1, 1'000'000'000};

template <auto kFree>
struct Free {
  void operator()(auto* pointer) const { kFree(&pointer); }
};
using Container = std::unique_ptr<AVFormatContext, Free<avformat_close_input>>;
using Codec = std::unique_ptr<AVCodecContext, Free<avcodec_free_context>>;
using Packet = std::unique_ptr<AVPacket, Free<av_packet_free>>;
using Picture = std::unique_ptr<AVFrame, Free<av_frame_free>>;

void check(int status, const std::filesystem::path& path) {
  if (status >= 0) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(status, reason.data(), reason.size());
  throw Error(path.string() + " cannot be read as a video (" + reason.data() +
              "); give a whole video file, an image folder or a dataset folder");
}

// The packets of a file's main video stream.
class Demuxer {
 public:
  explicit Demuxer(const std::filesystem::path& path) {
    AVFormatContext* opened = nullptr;
    check(avformat_open_input(&opened, ("file:" + path.string()).c_str(), nullptr, nullptr), path);
    container_.reset(opened);
    check(avformat_find_stream_info(opened, nullptr), path);
    index_ = av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    check(index_, path);
  }

  AVStream& stream() const { return *container_->streams[index_]; }
  AVRational frame_rate() const { return av_guess_frame_rate(container_.get(), &stream(), nullptr); }

  // Null at the end.
  Packet next() {
    for (Packet packet(av_packet_alloc()); av_read_frame(container_.get(), packet.get()) >= 0;
         av_packet_unref(packet.get())) {
      if (packet->stream_index == index_) return packet;
    }
    return nullptr;
  }

 private:
  Container container_;
  int index_ = 0;
};

// Not every container states it.
int count_frames(const std::filesystem::path& path) {
  int count = 0;
  for (Demuxer demuxer(path); demuxer.next();) ++count;
  return count;
}

// Phones store the sensor's pixels with a note of how to turn them, clockwise.
int quarter_turns(const AVCodecParameters& stream) {
  const AVPacketSideData* note =
      av_packet_side_data_get(stream.coded_side_data, stream.nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  if (note == nullptr) return 0;
  return static_cast<int>(
      std::lround(-av_display_rotation_get(reinterpret_cast<const std::int32_t*>(note->data)) / 90) & 3);
}

// Makes upright BGR images, on any thread. FFmpeg's tables take longer to build than to use, so they are
// kept.
class Converter {
 public:
  explicit Converter(int turns) : turns_(turns) {}

  cv::Mat operator()(const AVFrame& picture) {
    const int width = picture.width;
    const int height = picture.height;
    const std::scoped_lock lock(mutex_);
    scaler_.reset(sws_getCachedContext(scaler_.release(), width, height,
                                       static_cast<AVPixelFormat>(picture.format), width, height,
                                       AV_PIX_FMT_BGR24, SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!scaler_ || sws_scale_frame(scaler_.get(), converted_.get(), &picture) < 0) return {};

    const cv::Mat padded(height, width, CV_8UC3, converted_->data[0], converted_->linesize[0]);
    if (turns_ == 0) return padded.clone();
    cv::Mat upright;
    cv::rotate(padded, upright, cv::ROTATE_90_CLOCKWISE + turns_ - 1);
    return upright;
  }

 private:
  int turns_;
  std::mutex mutex_;
  std::unique_ptr<SwsContext, void (*)(SwsContext*)> scaler_{nullptr, sws_freeContext};
  Picture converted_{av_frame_alloc()};
};

class Video : public FrameSource {
 public:
  Video(const std::filesystem::path& path, int number, int threads) : demuxer_(path) {
    const AVStream& stream = demuxer_.stream();
    stored_size_ = {stream.codecpar->width, stream.codecpar->height};
    check(stored_size_.empty() ? AVERROR_INVALIDDATA : 0, path);
    try {
      check_image_size(stored_size_.width, stored_size_.height);
    } catch (const Error& problem) {
      throw Error(path.string() + ": " + problem.what());
    }

    const AVCodec* decoder = avcodec_find_decoder(stream.codecpar->codec_id);
    check(decoder == nullptr ? AVERROR_DECODER_NOT_FOUND : 0, path);
    codec_.reset(avcodec_alloc_context3(decoder));
    check(avcodec_parameters_to_context(codec_.get(), stream.codecpar), path);
    codec_->pkt_timebase = stream.time_base;
    codec_->thread_count = std::min(threads, 4);  // each holds frames in memory
    check(avcodec_open2(codec_.get(), decoder, nullptr), path);

    const int turns = quarter_turns(*stream.codecpar);
    converter_ = std::make_shared<Converter>(turns);
    const AVRational rate = demuxer_.frame_rate();
    info_ = {.width = turns % 2 == 0 ? stored_size_.width : stored_size_.height,
             .height = turns % 2 == 0 ? stored_size_.height : stored_size_.width,
             .frames = stream.nb_frames > 0 ? static_cast<int>(stream.nb_frames) : count_frames(path),
             .period_ns = rate.num > 0 ? av_rescale_q(1, av_inv_q(rate), kNanosecond) : 0,
             .source = path,
             .number = number};
  }

  const StreamInfo& info() const override { return info_; }

  std::optional<Frame> next() override {
    Picture picture(av_frame_alloc());
    int status = 0;
    while ((status = avcodec_receive_frame(codec_.get(), picture.get())) == AVERROR(EAGAIN)) {
      const Packet packet = demuxer_.next();  // null drains the decoder
      if (packet) ++packets_;
      if (avcodec_send_packet(codec_.get(), packet.get()) < 0) return Frame{.name = next_name()};
    }
    if (status >= 0) return make_frame(std::move(picture));
    // A file that was cut short ends before its header says.
    if (status == AVERROR_EOF && packets_++ >= info_.frames) return std::nullopt;
    return Frame{.name = next_name()};
  }

 private:
  std::string next_name() { return info_.source.string() + ", frame " + std::to_string(position_++); }

  Frame make_frame(const std::shared_ptr<const AVFrame>& picture) {
    // A bare elementary stream has only a frame rate.
    const std::int64_t time_ns =
        picture->best_effort_timestamp == AV_NOPTS_VALUE
            ? position_ * info_.period_ns
            : av_rescale_q(picture->best_effort_timestamp, codec_->pkt_timebase, kNanosecond);
    const bool is_damaged = picture->decode_error_flags != 0 ||
                            (picture->flags & AV_FRAME_FLAG_CORRUPT) != 0 ||
                            cv::Size(picture->width, picture->height) != stored_size_;
    const auto decode = [picture, is_damaged, convert = converter_] {
      return is_damaged ? cv::Mat() : (*convert)(*picture);
    };
    return {next_name(), time_ns, decode, is_damaged};
  }

  Demuxer demuxer_;
  Codec codec_;
  cv::Size stored_size_;
  std::shared_ptr<Converter> converter_;
  StreamInfo info_;
  std::int64_t packets_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace

FrameSource* anyrig_open_video(const std::filesystem::path& path, int number, int threads) {
  av_log_set_level(AV_LOG_QUIET);
  return new Video(path, number, threads);
}

}  // namespace anyrig
