#pragma once

#include "dense/shot.hpp"
#include "learned/side_windows.hpp"

namespace anyrig {

// Sets Shot::predicted for consecutive shots of one camera, from one pass over their photos. The landmarks
// give the depth its scale, and a shot whose landmarks contradict it gets none.
void predict_depth(SideWindows& windows, std::span<Shot* const> shots,
                   std::span<const SideWindows::Photo> photos);

}  // namespace anyrig
