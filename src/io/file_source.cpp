#include "io/file_source.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <opencv2/core.hpp>

#include "geometry/error.hpp"
#include "io/image_file.hpp"

namespace anyrig {
namespace {

cv::Mat first_readable(const Footage& footage) {
  for (const FrameFile& file : footage.files) {
    if (cv::Mat image = read_image(file.path); !image.empty()) return image;
  }
  throw Error("none of the images in " + footage.source.string() + " can be read; check that they are whole");
}

// Empty unless it matches the sample: one odd frame is no reason to end a run.
cv::Mat read_like(const std::filesystem::path& path, const cv::Mat& sample) {
  try {
    const cv::Mat image = read_image(path);
    return image.size() == sample.size() && image.depth() == sample.depth() ? image : cv::Mat();
  } catch (const Error&) {
    return {};
  }
}

template <class Convert>
Frame make_frame(const FrameFile& file, const cv::Mat& sample, Convert convert) {
  const auto decode = [path = file.path, sample, convert] {
    const cv::Mat stored = read_like(path, sample);
    return stored.empty() ? stored : convert(stored);
  };
  return {file.path.string(), file.time_ns, decode,
          !looks_whole(file.path, sample.total() * sample.elemSize())};
}

std::int64_t median_period_ns(const std::vector<FrameFile>& files) {
  std::vector<std::int64_t> gaps;
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (files[i].time_ns > files[i - 1].time_ns) gaps.push_back(files[i].time_ns - files[i - 1].time_ns);
  }
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : gaps[(gaps.size() - 1) / 2];
}

// 16-bit files often hold 10 or 12 bits. One gain for the whole recording keeps brightness comparable.
double gain_to_8_bits(const std::vector<FrameFile>& files, const cv::Mat& sample) {
  constexpr std::size_t kProbes = 8;
  double brightest = cv::norm(sample, cv::NORM_INF);
  for (std::size_t i = 1; i <= kProbes; ++i) {
    const cv::Mat image = read_like(files[i * (files.size() - 1) / kProbes].path, sample);
    if (!image.empty()) brightest = std::max(brightest, cv::norm(image, cv::NORM_INF));
  }
  return 255.0 / (std::bit_ceil(std::max(static_cast<unsigned>(brightest) + 1, 256U)) - 1);
}

class ImageFiles : public FrameSource {
 public:
  explicit ImageFiles(Footage footage) : sample_(first_readable(footage)), files_(std::move(footage.files)) {
    if (sample_.depth() != CV_8U && sample_.depth() != CV_16U) {
      throw Error(footage.source.string() +
                  " holds signed or floating-point images; convert them to 8 or 16 bits");
    }
    if (sample_.depth() == CV_16U) gain_ = gain_to_8_bits(files_, sample_);
    info_ = {sample_.cols, sample_.rows, static_cast<int>(files_.size()), median_period_ns(files_),
             footage.source};
  }

  const StreamInfo& info() const override { return info_; }

  std::optional<Frame> next() override {
    if (position_ == files_.size()) return std::nullopt;
    return make_frame(files_[position_++], sample_, [gain = gain_](cv::Mat image) {
      if (image.depth() != CV_8U) image.convertTo(image, CV_8U, gain);
      return image;
    });
  }

 private:
  cv::Mat sample_;
  std::vector<FrameFile> files_;
  StreamInfo info_;
  double gain_ = 1;
  std::size_t position_ = 0;
};

cv::Mat to_metres(const cv::Mat& stored, double units_per_m) {
  if (stored.channels() != 1) return {};
  cv::Mat1f metres;
  stored.convertTo(metres, CV_32F, 1 / units_per_m);
  if (stored.depth() != CV_16U) {
    std::replace_if(metres.begin(), metres.end(), [](float z) { return !std::isfinite(z) || z < 0; }, 0.0F);
  }
  return metres;
}

}  // namespace

std::unique_ptr<FrameSource> open_image_files(Footage footage) {
  return std::make_unique<ImageFiles>(std::move(footage));
}

// The reach is a little over half a period because both sensors' times jitter.
DepthFiles::DepthFiles(Footage footage, double units_per_m, const StreamInfo& camera)
    : units_per_m_(units_per_m), reach_ns_(camera.period_ns / 5 * 3), sample_(first_readable(footage)) {
  const std::string source = footage.source.string();
  if (sample_.channels() != 1 || sample_.depth() == CV_8U) {
    throw Error(source +
                " holds pictures, not depth; --depth needs one channel of 16-bit integers or floats");
  }
  if (sample_.size() != cv::Size(camera.width, camera.height)) {
    throw Error("the depth images in " + source + " are " + size_text(sample_.cols, sample_.rows) +
                ", but camera 0's images are " + size_text(camera.width, camera.height) +
                "; give depth that is registered to that camera");
  }
  files_ = std::move(footage.files);
}

std::optional<Frame> DepthFiles::nearest(std::int64_t time_ns) const {
  const auto gap_ns = [&](auto file) { return std::abs(file->time_ns - time_ns); };
  auto file = std::ranges::lower_bound(files_, time_ns, {}, &FrameFile::time_ns);
  if (file == files_.end() || (file != files_.begin() && gap_ns(file - 1) <= gap_ns(file))) --file;
  if (gap_ns(file) > reach_ns_) return std::nullopt;
  return make_frame(*file, sample_,
                    [units = units_per_m_](const cv::Mat& stored) { return to_metres(stored, units); });
}

}  // namespace anyrig
