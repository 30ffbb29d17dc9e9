// The module that open_video() loads. Frames must be decoded in turn, but only those asked for are converted.

#include <cmath>

#include "io/codecs/codecs.hpp"
#include "io/ffmpeg.hpp"
#include "io/video.hpp"

extern "C" {
#include <libavutil/display.h>
}

namespace anyrig {
namespace {

using namespace ffmpeg;

void check(int status, const std::filesystem::path& path) {
  if (status >= 0) return;
  throw Error(path.string() + " cannot be read as a video (" + reason_for(status) +
              "); give a whole video file, a bag, an image folder or a dataset folder");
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

// Null if there is none. FFmpeg 6.1 moved it.
const std::uint8_t* display_matrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* note = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return note != nullptr ? note->data : nullptr;
#else
  return av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
}

// Phones store the sensor's pixels with a note of how to turn them, clockwise.
int quarter_turns(const AVStream& stream) {
  const auto* const matrix = reinterpret_cast<const std::int32_t*>(display_matrix(stream));
  return matrix != nullptr ? static_cast<int>(std::lround(-av_display_rotation_get(matrix) / 90) & 3) : 0;
}

class Video : public FrameSource {
 public:
  Video(const std::filesystem::path& path, int number, int threads) : demuxer_(path) {
    const AVStream& stream = demuxer_.stream();
    const cv::Size stored(stream.codecpar->width, stream.codecpar->height);
    check(stored.empty() ? AVERROR_INVALIDDATA : 0, path);
    check_image_size(stored.width, stored.height, path.string());
    check(open_decoder(stream, threads, FF_THREAD_FRAME | FF_THREAD_SLICE, codec_), path);

    const int turns = quarter_turns(stream);
    converter_ = std::make_shared<Converter>(stored, turns);
    const AVRational rate = demuxer_.frame_rate();
    info_ = {.width = turns % 2 == 0 ? stored.width : stored.height,
             .height = turns % 2 == 0 ? stored.height : stored.width,
             .frames = stream.nb_frames > 0 ? static_cast<int>(stream.nb_frames) : count_frames(path),
             .period_ns = rate.num > 0 ? av_rescale_q(1, av_inv_q(rate), kNanosecond) : 0,
             .source = path,
             .number = number};
  }

  const StreamInfo& info() const override { return info_; }

  std::optional<SourceFrame> next() override {
    Picture picture(av_frame_alloc());
    int status = 0;
    while ((status = avcodec_receive_frame(codec_.get(), picture.get())) == AVERROR(EAGAIN)) {
      const Packet packet = demuxer_.next();  // null drains the decoder
      if (packet) ++packets_;
      if (avcodec_send_packet(codec_.get(), packet.get()) < 0) return SourceFrame{.name = next_name()};
    }
    if (status >= 0) return make_frame(std::move(picture));
    // A file that was cut short ends before its header says.
    if (status == AVERROR_EOF && packets_++ >= info_.frames) return std::nullopt;
    return SourceFrame{.name = next_name()};
  }

 private:
  std::string next_name() { return info_.source.string() + ", frame " + std::to_string(position_++); }

  SourceFrame make_frame(const std::shared_ptr<const AVFrame>& picture) {
    // A bare elementary stream has only a frame rate.
    const std::int64_t time_ns =
        picture->best_effort_timestamp == AV_NOPTS_VALUE
            ? position_ * info_.period_ns
            : av_rescale_q(picture->best_effort_timestamp, codec_->pkt_timebase, kNanosecond);
    return converter_->frame_of(picture, next_name(), time_ns);
  }

  Demuxer demuxer_;
  Codec codec_;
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
