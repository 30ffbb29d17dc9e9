#include <algorithm>
#include <bit>

#include "vision/descriptor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vision/descriptor_match.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMaxDistance = 72;
constexpr double kMaxRatio = 0.8;
constexpr int kHarmless = static_cast<int>(kMaxDistance / kMaxRatio) + 1;  // such a rival rejects no match

// Eight references, word by word, so that one vector holds the same word of several.
constexpr std::size_t kBlockSize = 8;
struct Block {
  alignas(64) std::array<std::array<std::uint64_t, kBlockSize>, 4> words{};
};

std::vector<Block> transpose(std::span<const Descriptor> references) {
  std::vector<Block> blocks((references.size() + kBlockSize - 1) / kBlockSize);
  for (std::size_t i = 0; i < references.size(); ++i) {
    for (int word = 0; word < 4; ++word)
      blocks[i / kBlockSize].words[word][i % kBlockSize] = references[i][word];
  }
  return blocks;
}

// The nearest reference so far, and the distance to its nearest rival from another group.
struct Nearest {
  int reference = 0;
  int distance = kHarmless;
  int rival_distance = kHarmless;

  void offer(int other, int other_distance, std::span<const int> groups) {
    if (groups[other] != groups[reference])
      rival_distance = std::min(rival_distance, std::max(distance, other_distance));
    if (other_distance >= distance) return;
    reference = other;
    distance = other_distance;
  }
};

Nearest find_nearest(const Descriptor query, std::span<const Block> blocks, std::span<const int> groups) {
  const hn::CappedTag<std::uint64_t, kBlockSize> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::Repartition<std::uint8_t, decltype(d)> bytes;  // AVX2 counts bits a byte at a time
  Nearest nearest;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    for (std::size_t lane = 0; lane < kBlockSize; lane += hn::Lanes(d)) {
      const auto differing = [&](int word) HWY_ATTR {
        const auto bits = hn::Xor(hn::Set(d, query[word]), hn::Load(d, &blocks[block].words[word][lane]));
        return hn::PopulationCount(hn::BitCast(bytes, bits));
      };
      const auto per_byte = hn::Add(hn::Add(differing(0), differing(1)), hn::Add(differing(2), differing(3)));
      const auto distances = hn::BitCast(ints, hn::SumsOf8(per_byte));
      if (HWY_LIKELY(hn::AllFalse(ints, hn::Lt(distances, hn::Set(ints, nearest.rival_distance))))) continue;
      std::array<std::int64_t, kBlockSize> values{};
      hn::StoreU(distances, ints, values.data());
      const std::size_t first = block * kBlockSize + lane;
      for (std::size_t i = 0; i < hn::Lanes(d) && first + i < groups.size(); ++i)
        nearest.offer(static_cast<int>(first + i), static_cast<int>(values[i]), groups);
    }
  }
  return nearest;
}

std::vector<Match> match_all(std::span<const Descriptor> queries, std::span<const Descriptor> references,
                             std::span<const int> groups) {
  const std::vector<Block> blocks = transpose(references);
  std::vector<Match> matches;
  for (std::size_t query = 0; query < queries.size(); ++query) {
    const Nearest nearest = find_nearest(queries[query], blocks, groups);
    if (nearest.distance <= kMaxDistance && nearest.distance < kMaxRatio * nearest.rival_distance)
      matches.push_back({static_cast<int>(query), nearest.reference, nearest.distance});
  }
  return matches;
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(match_all);

std::vector<Match> match_descriptors(std::span<const Descriptor> queries,
                                     std::span<const Descriptor> references,
                                     std::span<const int> reference_groups) {
  return HWY_DYNAMIC_DISPATCH(match_all)(queries, references, reference_groups);
}

}  // namespace anyrig
#endif
