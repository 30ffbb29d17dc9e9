#pragma once

#include "nn/models/magma.hpp"

namespace anyrig::nn {

// A MAGMA that a CPU trains in minutes. It compares one view with one, and has no place tokens. Its position
// code turns few channels, so that the rest can recognise a patch wherever it has moved to.
constexpr MagmaShape kSmallMagma{.width = 96,
                                 .heads = 1,
                                 .depth = 2,
                                 .hidden = 192,
                                 .patch = 2,
                                 .visual_width = 96,
                                 .place_width = 0,
                                 .pose_tokens = 1,
                                 .camera_width = 64,
                                 .camera_depth = 1,
                                 .rope_base = 100'000'000,
                                 .views = 1};

// Its weights before training. From random ones it would need hours to discover that attention can match
// patches, so these already do: a new patch takes the points of the reference patches that look like it.
Checkpoint small_magma_start(std::uint64_t seed);

}  // namespace anyrig::nn
