#include "pipeline/lens_survey.hpp"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "calibration/lens_choice.hpp"
#include "calibration/test_bank.hpp"
#include "geometry/error.hpp"
#include "geometry/lens_adjustment.hpp"

namespace anyrig {
namespace {

Lens first_guess(const StreamInfo& stream, const ImageSource& next_image) {
  constexpr std::size_t kPairs = 40;
  ViewPairCollector collector;
  std::vector<ViewPair> pairs;
  while (pairs.size() < kPairs) {
    const std::optional<Image> image = next_image();
    if (!image) break;
    const cv::Mat pixels = image->pixels();
    if (auto pair = pixels.empty() ? std::nullopt : collector.add(pixels, image->mask))
      pairs.push_back(std::move(*pair));
  }
  return guess_lens(stream.width, stream.height, pairs);
}

double tracked_focal_px(const Lens& lens) {
  return lens.focal_px() / scale_of(base_level_for(lens.width(), lens.height()));
}

Image with_size(Image image, const cv::Size& size) {
  image.pixels = [size, original = std::move(image.pixels)] {
    const cv::Mat pixels = original();
    cv::Mat result;
    if (!pixels.empty())
      cv::resize(pixels, result, size, 0, 0, size.width < pixels.cols ? cv::INTER_AREA : cv::INTER_CUBIC);
    return result;
  };
  return image;
}

}  // namespace

// A wrong lens loses the tracks that would correct it most, so this repeats until the lens stays put. It
// reads further each time, until the camera has turned enough to show its focal length.
Survey survey_lens(const StreamInfo& stream, const std::function<ImageSource()>& open, int min_keyframes) {
  constexpr int kMaxPasses = 6;
  constexpr int kFirstKeyframes = 60;
  constexpr int kMaxKeyframes = 480;
  constexpr double kSettled = 0.01;
  constexpr double kGoodFocalSigma = 0.02;
  Lens lens = first_guess(stream, open());
  int keyframes = kFirstKeyframes;
  for (int pass = 1;; ++pass) {
    Survey result = survey({{{lens, SE3()}}, CalibrationTrust::kGuessed}, open(), keyframes);
    if (result.trajectory.empty())
      throw Error("no frame of " + stream.source.string() +
                  " could be tracked; the images need light and texture");
    const Lens better = choose_lens(result.cameras.rig[0].lens);
    const int wanted = result.cameras.focal_sigma(0) > kGoodFocalSigma ? kMaxKeyframes : min_keyframes;
    const bool needs_more = result.cut_short && keyframes < wanted;
    const bool settled =
        lens_difference(lens, better) < kSettled && lens.intrinsics().model == better.intrinsics().model;
    if ((settled && !needs_more) || pass == kMaxPasses) return result;
    if (needs_more) keyframes *= 2;
    lens = better;
  }
}

Survey survey_in_map_of(const Survey& other, CameraReport camera, const ImageSource& next_image) {
  constexpr double kMaxZoom = 1.3;
  constexpr double kMaxEnlargement = 3;
  const Lens lens = camera.rig[0].lens;
  const double other_focal_px = tracked_focal_px(other.cameras.rig[0].lens);
  const double zoom = tracked_focal_px(lens) / other_focal_px;
  if (std::max(zoom, 1 / zoom) < kMaxZoom) return survey(camera, next_image, std::nullopt, other.records);

  // Places are recognised only if they show at about the same size.
  camera.rig[0].lens = resized(lens, std::min(other_focal_px / lens.focal_px(), kMaxEnlargement));
  const cv::Size size(camera.rig[0].lens.width(), camera.rig[0].lens.height());
  const auto next_resized = [&]() -> std::optional<Image> {
    std::optional<Image> image = next_image();
    return image ? std::optional(with_size(std::move(*image), size)) : std::nullopt;
  };
  Survey result = survey(camera, next_resized, std::nullopt, other.records);
  result.cameras.rig[0].lens = resized(result.cameras.rig[0].lens, lens.width(), lens.height());
  return result;
}

}  // namespace anyrig
