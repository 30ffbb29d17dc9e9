#pragma once

#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "io/files.hpp"
#include "io/recording.hpp"

namespace anyrig {

constexpr TimeNs kMs = 1'000'000;

// Test images are flat, so that a frame's shade says which file it came from. -1 stands for empty pixels.
struct Seen {
  int camera = 0;
  TimeNs time_ns = 0;
  int shade = 0;

  bool operator==(const Seen&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Seen& seen) {
    return out << "camera " << seen.camera << " at " << seen.time_ns << " shade " << seen.shade;
  }
};
using Played = std::vector<Seen>;

inline Played play(Recording& recording) {
  Played played;
  while (const std::optional<Image> image = recording.next()) {
    const cv::Mat pixels = image->pixels();
    played.push_back({image->camera, image->time_ns, pixels.empty() ? -1 : *pixels.data});
  }
  return played;
}

class WithImages : public InFolder {
 protected:
  fs::path image(const fs::path& name, double shade, int type = CV_8UC1, cv::Size size = {64, 48}) const {
    std::vector<uchar> bytes;
    cv::imencode(name.extension(), cv::Mat(size, type, cv::Scalar::all(shade)), bytes);
    return write(name, std::string(bytes.begin(), bytes.end()));
  }

  static testing::AssertionResult refused(const RecordingOptions& options,
                                          std::initializer_list<std::string_view> phrases) {
    return refuses([&] { const Recording recording(options); }, phrases);
  }
};

}  // namespace anyrig
