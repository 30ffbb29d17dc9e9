#pragma once

#include "dense/shot.hpp"

namespace anyrig {

// Multi-view stereo against the best of the nearby shots: the rig's other cameras, and the same camera on
// other keyframes. The guides say which shots overlap, and which ranges to search.
DepthMap match_depth(const Shot& shot, Shots nearby);

}  // namespace anyrig
