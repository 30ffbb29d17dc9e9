#include "io/video.hpp"

#include <dlfcn.h>

#include "geometry/error.hpp"

namespace anyrig {

// FFmpeg brings in eighty shared libraries, which a run on images should not have to load. The module stays
// loaded, since frames may outlive their source.
std::unique_ptr<FrameSource> open_video(const std::filesystem::path& path, int threads) {
  void* module = dlopen("libanyrig_video.so", RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "anyrig_open_video") : nullptr;
  if (entry == nullptr) {
    throw Error("cannot read " + path.string() + " as a video: " + dlerror() +
                "; keep libanyrig_video.so beside the program");
  }
  return std::unique_ptr<FrameSource>(reinterpret_cast<decltype(&anyrig_open_video)>(entry)(path, threads));
}

}  // namespace anyrig
