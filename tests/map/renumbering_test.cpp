#include "map/renumbering.hpp"

#include <gtest/gtest.h>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

TEST(Renumbering, KeepsMapsApartAndEachInOrder) {
  Numbering next;
  Renumbering first, second;
  const auto translated = [&](Renumbering& map, KeyframeId old, KeyframeId recent) {
    Record record = Rejection{old, recent};
    map.apply(record, next);
    return std::pair(std::get<Rejection>(record).old_keyframe, std::get<Rejection>(record).new_keyframe);
  };
  EXPECT_EQ(translated(first, 2, 0), std::pair(2U, 0U));
  EXPECT_EQ(translated(second, 0, 1), std::pair(3U, 4U));
  EXPECT_EQ(translated(first, 1, 3), std::pair(1U, 5U));
  EXPECT_THROW(translated(second, 0, 4'000'000'000), Error);
}

}  // namespace
}  // namespace anyrig
