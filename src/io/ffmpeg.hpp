#pragma once

#include <array>
#include <memory>
#include <mutex>

#include <opencv2/core.hpp>

#include "io/frame_source.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

// What the modules for videos and for live cameras share.
namespace anyrig::ffmpeg {

constexpr AVRational kNanosecond{1, 1'000'000'000};

template <auto kFree>
struct Free {
  void operator()(auto* pointer) const { kFree(&pointer); }
};
using Container = std::unique_ptr<AVFormatContext, Free<avformat_close_input>>;
using Codec = std::unique_ptr<AVCodecContext, Free<avcodec_free_context>>;
using Packet = std::unique_ptr<AVPacket, Free<av_packet_free>>;
using Picture = std::unique_ptr<AVFrame, Free<av_frame_free>>;

inline std::string reason_for(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(status, reason.data(), reason.size());
  return reason.data();
}

// Returns FFmpeg's status.
inline int open_decoder(const AVStream& stream, int threads, int thread_type, Codec& codec) {
  const AVCodec* decoder = avcodec_find_decoder(stream.codecpar->codec_id);
  if (decoder == nullptr) return AVERROR_DECODER_NOT_FOUND;
  codec.reset(avcodec_alloc_context3(decoder));
  if (const int status = avcodec_parameters_to_context(codec.get(), stream.codecpar); status < 0)
    return status;
  codec->pkt_timebase = stream.time_base;
  codec->thread_count = std::min(threads, 4);  // each holds frames in memory
  codec->thread_type = thread_type;
  return avcodec_open2(codec.get(), decoder, nullptr);
}

// Makes upright BGR images, on any thread. FFmpeg's tables take longer to build than to use, so they are
// kept.
class Converter : public std::enable_shared_from_this<Converter> {
 public:
  Converter(const cv::Size& stored_size, int quarter_turns) : size_(stored_size), turns_(quarter_turns) {}

  // The picture is converted only if the frame is decoded.
  SourceFrame frame_of(const std::shared_ptr<const AVFrame>& picture, std::string name,
                       std::int64_t time_ns) {
    const bool is_damaged = picture->decode_error_flags != 0 ||
                            (picture->flags & AV_FRAME_FLAG_CORRUPT) != 0 ||
                            cv::Size(picture->width, picture->height) != size_;
    const auto decode = [picture, is_damaged, self = shared_from_this()] {
      return is_damaged ? cv::Mat() : self->convert(*picture);
    };
    return {std::move(name), time_ns, decode, is_damaged};
  }

 private:
  cv::Mat convert(const AVFrame& picture) {
    const std::scoped_lock lock(mutex_);
    scaler_.reset(sws_getCachedContext(scaler_.release(), size_.width, size_.height,
                                       static_cast<AVPixelFormat>(picture.format), size_.width, size_.height,
                                       AV_PIX_FMT_BGR24, SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!scaler_) return {};
    // FFmpeg writes whole vectors, past the end of a row.
    const cv::Mat room(size_.height + 1, static_cast<int>(cv::alignSize(size_.width, 64)), CV_8UC3);
    const std::array<std::uint8_t*, 4> planes{room.data};
    const std::array<int, 4> strides{static_cast<int>(room.step)};
    if (sws_scale(scaler_.get(), picture.data, picture.linesize, 0, size_.height, planes.data(),
                  strides.data()) < 0)
      return {};
    cv::Mat stored = room(cv::Rect({}, size_));
    if (turns_ == 0) return stored;
    cv::Mat upright;
    cv::rotate(stored, upright, cv::ROTATE_90_CLOCKWISE + turns_ - 1);
    return upright;
  }

  cv::Size size_;
  int turns_;
  std::mutex mutex_;
  std::unique_ptr<SwsContext, void (*)(SwsContext*)> scaler_{nullptr, sws_freeContext};
};

}  // namespace anyrig::ffmpeg
