#include "io/video.hpp"

#include "io/module.hpp"

namespace anyrig {

// FFmpeg brings in eighty shared libraries, which a run on images should not have to load. The module stays
// loaded, since frames may outlive their source.
std::unique_ptr<FrameSource> open_video(const std::filesystem::path& path, int number, int threads) {
  const auto open = reinterpret_cast<decltype(&anyrig_open_video)>(load_from_module(
      "libanyrig_video.so", "anyrig_open_video", "cannot read " + path.string() + " as a video",
      "keep libanyrig_video.so beside the program; it is built if FFmpeg is found"));
  return std::unique_ptr<FrameSource>(open(path, number, threads));
}

}  // namespace anyrig
