#pragma once

#include <filesystem>
#include <memory>

#include "io/frame_source.hpp"

namespace anyrig {

// A video's frames, at their presentation times. `number` is as in StreamInfo. Throws Error.
std::unique_ptr<FrameSource> open_video(const std::filesystem::path& path, int number, int threads);

// The entry point of the module that links FFmpeg. The caller owns the result.
extern "C" FrameSource* anyrig_open_video(const std::filesystem::path& path, int number, int threads);

}  // namespace anyrig
