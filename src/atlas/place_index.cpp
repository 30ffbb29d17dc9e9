// An inverted file finds the entries that share some features with a query; only those are compared in full.
#include "atlas/place_index.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "atlas/place_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

// A posting votes for its entry, by how far its distance stays under `limit`. Dispatched for the sake of the
// processor's own bit count.
void vote(std::span<const std::uint64_t> postings, std::uint32_t other_bits, int limit,
          std::span<int> votes) {
  for (const std::uint64_t posting : postings) {
    const int distance = std::popcount(static_cast<std::uint32_t>(posting) ^ other_bits);
    votes[posting >> 32] += std::max(limit - distance, 0);
  }
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {
namespace {

HWY_EXPORT(vote);

constexpr int kKeyBits = 16;
constexpr int kVoteLimit = 9;         // of the other 24 bits
constexpr int kProbeBudget = 30'000;  // entries times extra keys
constexpr int kShortlist = 32;
constexpr std::size_t kMaxPostings = 2048;  // bounds the time that a very common key takes

std::size_t key_of(std::uint64_t feature) { return feature & ((1U << kKeyBits) - 1); }
std::uint32_t other_bits_of(std::uint64_t feature) { return PlaceDescriptor::code_of(feature) >> kKeyBits; }
std::uint64_t posting_of(int entry, std::uint32_t other_bits) {
  return static_cast<std::uint64_t>(entry) << 32 | other_bits;
}

std::span<const std::uint64_t> latest_below(std::span<const std::uint64_t> postings, int entry_limit) {
  const std::uint64_t end = posting_of(entry_limit, 0);
  if (!postings.empty() && postings.back() >= end)
    postings = {postings.begin(), std::ranges::lower_bound(postings, end)};
  return postings.last(std::min(postings.size(), kMaxPostings));
}

// The best of more unrelated places is better. This follows the tail of their evidence in look-alike streets.
float chance_evidence(int entries) { return 9.5F + 2.5F * std::log10(static_cast<float>(entries)); }

// The entries with the most votes, the older of equals first.
std::vector<PlaceMatch> shortlist(const std::vector<int>& votes, std::size_t count,
                                  const std::function<bool(int)>& is_wanted) {
  std::vector<PlaceMatch> best;
  int to_beat = 0;
  for (int entry = 0; entry < std::ssize(votes); ++entry) {
    if (votes[entry] <= to_beat || (is_wanted && !is_wanted(entry))) continue;
    const PlaceMatch match{entry, static_cast<float>(votes[entry])};
    best.insert(std::ranges::upper_bound(best, match.score, std::greater{}, &PlaceMatch::score), match);
    if (best.size() > count) best.pop_back();
    if (best.size() == count) to_beat = votes[best.back().entry];
  }
  return best;
}

}  // namespace

int PlaceIndex::add(const PlaceDescriptor& place) {
  postings_.resize(1U << kKeyBits);
  for (const std::uint64_t feature : place.used())
    postings_[key_of(feature)].push_back(posting_of(size(), other_bits_of(feature)));
  places_.push_back(place);
  return size() - 1;
}

std::vector<int> PlaceIndex::count_votes(const PlaceDescriptor& place, int entry_limit) const {
  // A small index can afford to look under keys with one wrong bit too, and takes the least steady bits.
  const int flips = std::min(kKeyBits, kProbeBudget / entry_limit);
  std::vector<int> votes(entry_limit);
  for (const std::uint64_t feature : place.used()) {
    const auto look_under = [&](std::size_t key, int limit) {
      HWY_DYNAMIC_DISPATCH(vote)(latest_below(postings_[key], entry_limit), other_bits_of(feature), limit,
                                 votes);
    };
    look_under(key_of(feature), kVoteLimit);
    for (int bit = kKeyBits - flips; bit < kKeyBits; ++bit)
      look_under(key_of(feature) ^ (1U << bit), kVoteLimit - 1);
  }
  return votes;
}

std::vector<PlaceMatch> PlaceIndex::query(const PlaceDescriptor& place, int count, int entry_limit,
                                          const std::function<bool(int)>& is_wanted) const {
  entry_limit = std::min(entry_limit, size());
  if (count <= 0 || entry_limit <= 0) return {};
  std::vector<PlaceMatch> matches =
      shortlist(count_votes(place, entry_limit), std::max(count, kShortlist), is_wanted);
  for (PlaceMatch& match : matches)
    match.score = shared_evidence(place, places_[match.entry]) / chance_evidence(entry_limit);
  std::ranges::stable_sort(matches, std::greater{}, &PlaceMatch::score);
  matches.resize(std::min<std::size_t>(matches.size(), count));
  return matches;
}

}  // namespace anyrig
#endif
