#include "io/image_file.hpp"

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "io/file.hpp"
#include "io/files.hpp"

namespace anyrig {
namespace {

class ImageFile : public InFolder {
 protected:
  // Few shades, so that the Paeth filter meets its ties.
  fs::path noise(const std::string& name, int type, const std::vector<int>& settings = {}, int shades = 0) {
    cv::Mat pixels(37, 53, type);
    const int all_shades = pixels.depth() == CV_8U ? 256 : 65536;
    random_.fill(pixels, cv::RNG::UNIFORM, 0, shades > 0 ? shades : all_shades);
    cv::imwrite(folder / name, pixels, settings);
    return folder / name;
  }

  static bool matches_opencv(const fs::path& path) {
    const cv::Mat ours = read_image(path);
    const cv::Mat theirs = cv::imread(path, cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH);
    return ours.type() == theirs.type() && ours.size() == theirs.size() && cv::norm(ours, theirs) == 0;
  }

 private:
  cv::RNG random_{1};
};

TEST_F(ImageFile, PngMatchesOpenCvForEveryFilterAndPixelType) {
  for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC1, CV_16UC3, CV_16UC4}) {
    for (const int filter :
         {cv::IMWRITE_PNG_FILTER_NONE, cv::IMWRITE_PNG_FILTER_SUB, cv::IMWRITE_PNG_FILTER_UP,
          cv::IMWRITE_PNG_FILTER_AVG, cv::IMWRITE_PNG_FILTER_PAETH, cv::IMWRITE_PNG_ALL_FILTERS}) {
      for (const int shades : {0, 6}) {
        EXPECT_TRUE(matches_opencv(noise("a.png", type, {cv::IMWRITE_PNG_FILTER, filter}, shades)))
            << type << " " << filter;
      }
    }
  }
  EXPECT_TRUE(matches_opencv(noise("one-bit.png", CV_8UC1, {cv::IMWRITE_PNG_BILEVEL, 1}, 2)));
}

TEST_F(ImageFile, OtherFormatsMatchOpenCv) {
  for (const char* name : {"a.jpg", "a.pgm", "a.bmp", "a.tif"})
    EXPECT_TRUE(matches_opencv(noise(name, CV_8UC1))) << name;
  for (const char* name : {"a.jpg", "a.ppm", "a.webp"})
    EXPECT_TRUE(matches_opencv(noise(name, CV_8UC3))) << name;
  EXPECT_TRUE(matches_opencv(noise("deep.pgm", CV_16UC1)));
  EXPECT_TRUE(matches_opencv(write("gimp.pgm", "P5\n# a comment\n40 40\n255\n" + std::string(1600, 'x'))));
  EXPECT_TRUE(matches_opencv(write("spaces.pgm", "P5 40 40 255\n" + std::string(1600, ' '))));
}

TEST_F(ImageFile, TruncatedFilesAreEmptyAndSilent) {
  for (const char* name : {"a.png", "a.jpg", "a.pgm", "a.bmp"}) {
    const fs::path path = noise(name, CV_8UC1);
    const std::string whole = read_file(path);
    EXPECT_TRUE(looks_whole(path, 37 * 53)) << name;
    for (const std::size_t size : {std::size_t{0}, std::size_t{5}, std::size_t{20}, whole.size() / 2}) {
      write(name, whole.substr(0, size));
      testing::internal::CaptureStderr();
      EXPECT_TRUE(read_image(path).empty()) << name << " " << size;
      EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
      EXPECT_FALSE(looks_whole(path, 37 * 53)) << name << " " << size;
    }
  }
}

TEST_F(ImageFile, AnyChangedByteOfAPngIsNoticed) {
  const std::string whole = read_file(noise("a.png", CV_8UC1));
  for (std::size_t at = 8; at < whole.size(); at += 7) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    EXPECT_TRUE(read_image(write("a.png", damaged)).empty()) << at;
  }
}

TEST_F(ImageFile, RefusesSizesPastTheLimits) {
  EXPECT_TRUE(
      refuses([&] { read_image(write("vast.pgm", "P5 900000 900000 255\n")); }, {"vast.pgm", "8192"}));
  for (const char* name : {"wide.png", "wide.jpg", "wide.bmp", "wide.ppm", "wide.tif", "wide.webp"}) {
    cv::imwrite(folder / name, cv::Mat::zeros(40, 8193, CV_8UC3));
    EXPECT_TRUE(refuses([&] { read_image(folder / name); }, {name, "8193x40"}));
  }
  cv::imwrite(folder / "lossy.webp", cv::Mat::zeros(8193, 40, CV_8UC3), {cv::IMWRITE_WEBP_QUALITY, 50});
  EXPECT_TRUE(refuses([&] { read_image(folder / "lossy.webp"); }, {"40x8193"}));
}

TEST_F(ImageFile, RefusesAVastImageByItsHeaderAlone) {
  using namespace std::string_literals;
  const std::string tiff =
      "MM\0*\0\0\0\10\0\2"              // the first directory follows, with two entries
      "\1\0\0\3\0\0\0\1\x75\x30\0\0"    // the width, as a short
      "\1\1\0\4\0\0\0\1\0\0\x4E\x20"s;  // the height, as a long
  EXPECT_TRUE(refuses([&] { read_image(write("vast.tif", tiff)); }, {"30000x20000"}));
  EXPECT_TRUE(
      refuses([&] { read_image(write("vast.ppm", "P6\n# note\n30000 20000\n255\n")); }, {"30000x20000"}));
}

}  // namespace
}  // namespace anyrig
