#pragma once

#include "map/place_descriptor.hpp"
#include "vision/collage.hpp"

namespace anyrig {

inline PlaceDescriptor collage_place(int seed, const CollageView& view = {}) {
  const Pyramid pyramid = view.of(collage(seed));
  return describe_place(pyramid, 0, detect_corners(pyramid, 1));
}

}  // namespace anyrig
