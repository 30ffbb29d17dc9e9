#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// What the surroundings of a corner look like, whatever their brightness and rotation. Unrelated descriptors
// differ in about half their bits.
using Descriptor = std::array<std::uint64_t, 4>;

inline int hamming_distance(const Descriptor& a, const Descriptor& b) {
  int distance = 0;
  for (std::size_t word = 0; word < a.size(); ++word) distance += std::popcount(a[word] ^ b[word]);
  return distance;
}

// One descriptor for each pixel (in level 0), from about 40 x 40 pixels of `base_level` around it.
std::vector<Descriptor> describe(const Pyramid& pyramid, int base_level, std::span<const Vec2f> pixels);

// The two steps of describe(): a unit vector that turns with the image, and the descriptor seen along it.
Vec2f orientation_at(const Pyramid& pyramid, int base_level, const Vec2f& pixel);
Descriptor describe_along(const Pyramid& pyramid, int base_level, const Vec2f& pixel,
                          const Vec2f& orientation);

struct Match {
  int query = 0;
  int reference = 0;
  int distance = 0;
};

// Each query's nearest reference, if it is near, and clearly nearer than any of another group. There is one
// group number per reference, shared by those that show the same landmark. Matches are in the order of their
// queries.
std::vector<Match> match_descriptors(std::span<const Descriptor> queries,
                                     std::span<const Descriptor> references,
                                     std::span<const int> reference_groups);

}  // namespace anyrig
