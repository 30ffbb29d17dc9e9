#include "map/place_descriptor.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <numbers>
#include <vector>

#include "vision/descriptor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "map/place_descriptor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Every feature of a, as the query, with each of b whose code differs in at most `limit` bits.
std::vector<Match> find_lookalikes(const PlaceDescriptor& a, const PlaceDescriptor& b, int limit) {
  const hn::CappedTag<std::uint64_t, 8> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Repartition<std::uint8_t, decltype(d)> bytes;
  const std::span<const std::uint64_t> ours = a.used();
  const std::size_t their_count = b.used().size();
  std::array<std::uint64_t, PlaceDescriptor::kCapacity> theirs;
  std::ranges::transform(b.features, theirs.begin(), PlaceDescriptor::code_of);
  std::vector<Match> lookalikes;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const std::uint64_t code = PlaceDescriptor::code_of(ours[i]);
    for (std::size_t first = 0; first < their_count; first += 4 * hn::Lanes(d)) {
      const auto near = [&](std::size_t vector) HWY_ATTR {
        const auto others = hn::LoadU(d, &theirs[first + vector * hn::Lanes(d)]);
        const auto bits = hn::BitCast(bytes, hn::Xor(hn::Set(d, code), others));
        return hn::Lt(hn::BitCast(ints, hn::SumsOf8(hn::PopulationCount(bits))), hn::Set(ints, limit + 1));
      };
      if (hn::AllFalse(ints, hn::Or(hn::Or(near(0), near(1)), hn::Or(near(2), near(3))))) continue;
      for (std::size_t j = first; j < std::min(first + 4 * hn::Lanes(d), their_count); ++j) {
        const int distance = std::popcount(code ^ theirs[j]);
        if (distance <= limit) lookalikes.push_back({static_cast<int>(i), static_cast<int>(j), distance});
      }
    }
  }
  return lookalikes;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {
namespace {

HWY_EXPORT(find_lookalikes);

constexpr int kSteps = 256;     // of a byte
constexpr float kCellSize = 8;  // in pixels of the base level
constexpr float kAngleStep = 2 * std::numbers::pi_v<float> / kSteps;

constexpr int kMaxDistance = 8;
constexpr std::size_t kMaxPairs = 96;  // bounds the time; so many are ample evidence
constexpr float kMaxTurn = 0.4F;       // radians between two pairs' rolls
constexpr float kMaxStretch = 0.3F;    // of the line between two features, from parallax and zoom
constexpr float kSlackCells = 2;

enum Field : std::uint8_t { kAngle, kColumn, kRow };
constexpr int shift_of(Field field) { return PlaceDescriptor::kCodeBits + 8 * field; }
std::uint64_t pack(Field field, long value) {
  return static_cast<std::uint64_t>(value & 255) << shift_of(field);
}
float unpack(Field field, std::uint64_t feature) {
  return static_cast<float>(feature >> shift_of(field) & 255);
}
Vec2f cell_of(std::uint64_t feature) { return {unpack(kColumn, feature), unpack(kRow, feature)}; }

// Two features that look alike.
struct Pair {
  Vec2f in_a;
  Vec2f in_b;
  Vec2f roll;  // cosine and sine
  float weight = 0;
};

// Features that are each other's closest. Those with many lookalikes, such as the corners of windows, are
// common anywhere, and count for less.
std::vector<Pair> pair_up(const PlaceDescriptor& a, const PlaceDescriptor& b) {
  struct Tally {
    int count = 0;
    const Match* closest = nullptr;
  };
  const std::vector<Match> lookalikes = HWY_DYNAMIC_DISPATCH(find_lookalikes)(a, b, kMaxDistance);
  std::array<Tally, PlaceDescriptor::kCapacity> of_a;
  std::array<Tally, PlaceDescriptor::kCapacity> of_b;
  for (const Match& match : lookalikes) {
    for (Tally* tally : {&of_a[match.query], &of_b[match.reference]}) {
      if (tally->count++ == 0 || match.distance < tally->closest->distance) tally->closest = &match;
    }
  }
  std::vector<Pair> pairs;
  for (const Match& match : lookalikes) {
    const auto& [i, j, distance] = match;
    if (of_a[i].closest != &match || of_b[j].closest != &match) continue;
    const float roll = kAngleStep * (unpack(kAngle, b.features[j]) - unpack(kAngle, a.features[i]));
    const auto closeness = static_cast<float>(kMaxDistance + 2 - distance);
    pairs.push_back({cell_of(a.features[i]), cell_of(b.features[j]), Vec2f(std::cos(roll), std::sin(roll)),
                     closeness / static_cast<float>(of_a[i].count + of_b[j].count - 1)});
  }
  if (pairs.size() > kMaxPairs) {
    std::ranges::stable_sort(pairs, std::greater{}, &Pair::weight);
    pairs.resize(kMaxPairs);
  }
  return pairs;
}

// Whether one roll explains both pairs' orientations and the line between them.
bool agree(const Pair& first, const Pair& second) {
  if (first.roll.dot(second.roll) < std::cos(kMaxTurn)) return false;
  const Vec2f roll = (first.roll + second.roll).normalized();
  const Vec2f in_a = second.in_a - first.in_a;
  const Vec2f in_b = second.in_b - first.in_b;
  const Vec2f expected = roll.x() * in_a + roll.y() * Vec2f(-in_a.y(), in_a.x());
  const float squared_length = 0.5F * (in_a.squaredNorm() + in_b.squaredNorm());
  return (in_b - expected).squaredNorm() <=
         kMaxStretch * kMaxStretch * squared_length + kSlackCells * kSlackCells;
}

}  // namespace

std::span<const std::uint64_t> PlaceDescriptor::used() const {
  return {features.begin(), std::ranges::find(features, 0U)};
}

PlaceDescriptor describe_place(const Pyramid& pyramid, int base_level, std::span<const Corner> corners) {
  const auto longest_side = static_cast<float>(std::max(pyramid[0].width, pyramid[0].height));
  const float cell_size = std::max(kCellSize * scale_of(base_level), longest_side / kSteps);
  // Close corners share their patches, and would be the same evidence twice.
  constexpr int kStride = kSteps + 2;
  std::bitset<kStride * kStride> crowded;
  PlaceDescriptor place;
  int count = 0;
  for (const Corner& corner : corners) {
    const Eigen::Vector2i cell = (corner.pixel / cell_size).cast<int>().cwiseMax(0).cwiseMin(kSteps - 1);
    if (crowded[(cell.y() + 1) * kStride + cell.x() + 1]) continue;
    for (int dy = 0; dy < 3; ++dy) {
      for (int dx = 0; dx < 3; ++dx) crowded[(cell.y() + dy) * kStride + cell.x() + dx] = true;
    }
    const Vec2f orientation = orientation_at(pyramid, base_level, corner.pixel);
    const Descriptor descriptor = describe_along(pyramid, base_level, corner.pixel, orientation);
    const long angle = std::lround(std::atan2(orientation.y(), orientation.x()) / kAngleStep);
    place.features[count++] = PlaceDescriptor::code_of(descriptor[0]) | pack(kAngle, angle) |
                              pack(kColumn, cell.x()) | pack(kRow, cell.y());
    if (count == PlaceDescriptor::kCapacity) break;
  }
  return place;
}

float shared_evidence(const PlaceDescriptor& a, const PlaceDescriptor& b) {
  const std::vector<Pair> pairs = pair_up(a, b);
  float agreement = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (agree(pairs[i], pairs[j])) agreement += pairs[i].weight * pairs[j].weight;
    }
  }
  return std::sqrt(2 * agreement);
}

}  // namespace anyrig
#endif
