#include "map/place_descriptor.hpp"

#include <type_traits>

#include <gtest/gtest.h>

#include "map/places.hpp"

namespace anyrig {
namespace {

static_assert(std::is_trivially_copyable_v<PlaceDescriptor> && sizeof(PlaceDescriptor) == 2048);

TEST(PlaceDescriptor, KnowsAPlaceInAnotherView) {
  const PlaceDescriptor place = collage_place(1);
  EXPECT_GT(shared_evidence(place, collage_place(1, {.roll_deg = 100, .gain = 0.4})), 200);
  EXPECT_GT(shared_evidence(place, collage_place(1, {.roll_deg = -30, .zoom = 1.25})), 60);
  EXPECT_LT(shared_evidence(place, collage_place(2)), 15);
}

TEST(PlaceDescriptor, TheSameThingsArrangedOtherwiseAreAnotherPlace) {
  const PlaceDescriptor place = collage_place(1);
  PlaceDescriptor rearranged = place;
  constexpr std::uint64_t kPosition = 0xffffULL << 48;
  const std::size_t count = place.used().size();
  for (std::size_t i = 0; i < count; ++i)
    rearranged.features[i] = (place.features[i] & ~kPosition) | (place.features[(i + 1) % count] & kPosition);
  EXPECT_LT(shared_evidence(place, rearranged), 0.3 * shared_evidence(place, place));
}

TEST(PlaceDescriptor, BlankAndRepetitiveViewsAreNoEvidence) {
  const PlaceDescriptor blank = collage_place(1, {.gain = 0});
  EXPECT_TRUE(blank.used().empty());
  EXPECT_EQ(shared_evidence(blank, blank), 0);

  PlaceDescriptor tiles;
  for (std::uint64_t i = 0; i < tiles.features.size(); ++i) tiles.features[i] = 0x12345 | i << 48;
  EXPECT_LT(shared_evidence(tiles, tiles), 1);
}

}  // namespace
}  // namespace anyrig
