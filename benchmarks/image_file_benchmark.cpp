// Reading one KITTI-sized image from the page cache, beside cv::imread.

#include <benchmark/benchmark.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "io/image_file.hpp"

namespace anyrig {
namespace {

// Blurred noise compresses about as well as a street.
std::filesystem::path write_sample(const std::string& extension, int type, int png_filter) {
  cv::Mat image(376, 1241, type);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  cv::GaussianBlur(image, image, {}, 1);
  std::filesystem::path path = std::filesystem::temp_directory_path() / ("anyrig-benchmark" + extension);
  cv::imwrite(
      path, image,
      extension == ".png" ? std::vector{int{cv::IMWRITE_PNG_FILTER}, png_filter} : std::vector<int>());
  return path;
}

void read(benchmark::State& state, const char* extension, int type, int png_filter) {
  const std::filesystem::path path = write_sample(extension, type, png_filter);
  const bool with_opencv = state.range() == 1;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(with_opencv ? cv::imread(path, cv::IMREAD_UNCHANGED) : read_image(path));
  }
  std::filesystem::remove(path);
}

void beside_opencv(benchmark::Benchmark* run) {
  run->ArgName("opencv")->DenseRange(0, 1)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(read, pgm, ".pgm", CV_8UC1, 0)->Apply(beside_opencv);
BENCHMARK_CAPTURE(read, grey_png, ".png", CV_8UC1, cv::IMWRITE_PNG_FILTER_SUB)->Apply(beside_opencv);
BENCHMARK_CAPTURE(read, grey_png_paeth, ".png", CV_8UC1, cv::IMWRITE_PNG_FILTER_PAETH)->Apply(beside_opencv);
BENCHMARK_CAPTURE(read, colour_png, ".png", CV_8UC3, cv::IMWRITE_PNG_FILTER_SUB)->Apply(beside_opencv);

}  // namespace
}  // namespace anyrig

BENCHMARK_MAIN();
