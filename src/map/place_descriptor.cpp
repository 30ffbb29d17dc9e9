#include "map/place_descriptor.hpp"

#include "vision/descriptor.hpp"

namespace anyrig {

PlaceDescriptor describe_place(const Pyramid& pyramid, int base_level, std::span<const Corner> corners) {
  PlaceDescriptor place;
  for (const Corner& corner :
       corners.first(std::min<std::size_t>(corners.size(), PlaceDescriptor::kCapacity))) {
    const Vec2f orientation = orientation_at(pyramid, base_level, corner.pixel);
    place.features[place.count++] = describe_along(pyramid, base_level, corner.pixel, orientation)[0];
  }
  return place;
}

}  // namespace anyrig
