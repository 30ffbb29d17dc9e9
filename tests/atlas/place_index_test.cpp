#include "atlas/place_index.hpp"

#include <random>

#include <gtest/gtest.h>

#include "map/places.hpp"

namespace anyrig {
namespace {

constexpr int kPlaces = 40;

PlaceIndex index_of_collages() {
  PlaceIndex index;
  for (int entry = 0; entry < kPlaces; ++entry) EXPECT_EQ(index.add(collage_place(entry + 1)), entry);
  return index;
}

TEST(PlaceIndex, TellsRevisitsFromNewPlaces) {
  const PlaceIndex index = index_of_collages();
  int false_passes = 0;
  for (int entry = 0; entry < kPlaces; entry += 2) {
    const auto matches = index.query(collage_place(entry + 1, {17.0 * entry, 1.25, 0.5}), 3, kPlaces);
    ASSERT_EQ(matches.size(), 3);
    EXPECT_EQ(matches[0].entry, entry);
    EXPECT_GT(matches[0].score, PlaceIndex::kWorthChecking);
    EXPECT_GE(matches[1].score, matches[2].score);
    for (const PlaceMatch& match : index.query(collage_place(1000 + entry), 1, kPlaces))
      false_passes += match.score >= PlaceIndex::kWorthChecking;
  }
  EXPECT_LE(false_passes, 2);
}

TEST(PlaceIndex, KeepsBelowTheEntryLimit) {
  PlaceIndex index;
  const PlaceDescriptor place = collage_place(1);
  EXPECT_TRUE(index.query(place, 3, 10).empty());
  for (int i = 0; i < 50; ++i) index.add(place);
  EXPECT_TRUE(index.query(place, 3, -5).empty());
  EXPECT_TRUE(index.query(PlaceDescriptor{}, 3, 50).empty());
  EXPECT_EQ(index.query(place, 100, 1000).size(), 50);
  const auto matches = index.query(place, 3, 2);
  ASSERT_EQ(matches.size(), 2);
  EXPECT_EQ(matches[0].entry, 0);
  EXPECT_EQ(matches[1].entry, 1);
}

TEST(PlaceIndex, FindsOnePlaceAmongThousands) {
  std::mt19937_64 random(1);
  PlaceIndex index;
  for (int entry = 0; entry < 5000; ++entry) {
    PlaceDescriptor noise;
    std::ranges::generate(noise.features, std::ref(random));
    index.add(entry == 3210 ? collage_place(1) : noise);
  }
  const auto matches = index.query(collage_place(1, {.roll_deg = 60, .zoom = 0.8}), 1, index.size());
  ASSERT_EQ(matches.size(), 1);
  EXPECT_EQ(matches[0].entry, 3210);
  EXPECT_GT(matches[0].score, PlaceIndex::kWorthChecking);
}

}  // namespace
}  // namespace anyrig
