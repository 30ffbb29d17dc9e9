// Opens the files that a Layout lists.

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "geometry/error.hpp"
#include "io/image_file.hpp"
#include "io/layouts/layout.hpp"
#include "io/pixels.hpp"
#include "io/sensors.hpp"
#include "io/video.hpp"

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

class ImageFiles : public FrameSource {
 public:
  using Conversion = std::function<cv::Mat(cv::Mat)>;

  ImageFiles(Footage footage, cv::Mat sample, Conversion convert)
      : sample_(std::move(sample)), files_(std::move(footage.files)), convert_(std::move(convert)) {
    std::vector<std::int64_t> times_ns;
    std::ranges::transform(files_, std::back_inserter(times_ns), &FrameFile::time_ns);
    const cv::Size size = footage.stored_pixels.empty() ? sample_.size() : footage.stored_pixels.size();
    info_ = {size.width,     size.height,   static_cast<int>(files_.size()), median_period_ns(times_ns),
             footage.source, footage.camera};
    if (footage.stored_pixels.empty()) return;
    cv::inRange(footage.stored_pixels, cv::Scalar(0, 0), cv::Scalar(sample_.cols - 1, sample_.rows - 1),
                mask_);
  }

  const StreamInfo& info() const override { return info_; }
  cv::Mat mask() const override { return mask_; }

  std::optional<SourceFrame> next() override {
    if (position_ == files_.size()) return std::nullopt;
    const FrameFile& file = files_[position_++];
    const auto decode = [path = file.path, sample = sample_, convert = convert_] {
      const cv::Mat stored = read_like(path, sample);
      return stored.empty() ? stored : convert(stored);
    };
    return SourceFrame{file.path.string(), file.time_ns, decode,
                       !looks_whole(file.path, sample_.total() * sample_.elemSize())};
  }

 private:
  cv::Mat sample_;
  std::vector<FrameFile> files_;
  Conversion convert_;
  StreamInfo info_;
  cv::Mat mask_;
  std::size_t position_ = 0;
};

std::unique_ptr<FrameSource> open_pictures(Footage footage) {
  const cv::Mat sample = first_readable(footage);
  if (sample.depth() != CV_8U && sample.depth() != CV_16U)
    throw Error(footage.source.string() +
                " holds signed or floating-point images; convert them to 8 or 16 bits");
  const auto read = [&](std::int64_t i) {
    return i == 0 ? sample : read_like(footage.files[i].path, sample);
  };
  const double gain = sample.depth() == CV_16U ? gain_to_8_bits(std::ssize(footage.files), read) : 1;
  const auto convert = [gain, stored_pixels = footage.stored_pixels](cv::Mat image) {
    if (image.depth() != CV_8U) image.convertTo(image, CV_8U, gain);
    if (stored_pixels.empty()) return image;
    cv::Mat undistorted;
    cv::remap(image, undistorted, stored_pixels, cv::noArray(), cv::INTER_LINEAR);
    return undistorted;
  };
  return std::make_unique<ImageFiles>(std::move(footage), sample, convert);
}

std::unique_ptr<FrameSource> open_depth(Footage footage, double units_per_m) {
  const cv::Mat sample = first_readable(footage);
  if (sample.channels() != 1 || sample.depth() == CV_8U) {
    throw Error(footage.source.string() +
                " holds pictures, not depth; --depth needs one channel of 16-bit integers or floats");
  }
  return std::make_unique<ImageFiles>(std::move(footage), sample,
                                      [=](const cv::Mat& stored) { return to_metres(stored, units_per_m); });
}

}  // namespace

Sensors open_files(const RecordingOptions& options, Warnings& warnings) {
  check_camera_count(options.inputs.size());
  if (!options.topics.empty())
    throw Error("--topics is for bags, and " + options.inputs[0].string() + " is none");
  Layout layout = find_layout(options, warnings);
  check_camera_count(layout.cameras.size());

  Sensors sensors{layout.name};
  for (Footage& footage : layout.cameras) {
    sensors.cameras.push_back(footage.files.empty()
                                  ? open_video(footage.source, footage.camera, Decoder::threads())
                                  : open_pictures(std::move(footage)));
  }
  if (layout.depth) sensors.depth_m = open_depth(std::move(*layout.depth), *layout.depth_units_per_m);
  if (wants_own_calibration(options) && !layout.calibration.empty())
    sensors.calibration = load_calibration(layout.calibration, options.calibration_unit);
  return sensors;
}

}  // namespace anyrig
