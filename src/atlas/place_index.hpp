#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "map/place_descriptor.hpp"

namespace anyrig {

struct PlaceMatch {
  int entry = 0;
  float score = 0;  // the evidence, over what the best of so many unrelated places reaches by chance
};

// Answers "have we been here?" by the built-in descriptor.
class PlaceIndex {
 public:
  // At most about one new place in ten scores this much, in a small index or a large one.
  static constexpr float kWorthChecking = 1;

  // Returns the entry's number: 0, 1, 2, ...
  int add(const PlaceDescriptor& place);

  // At most `count` of the entries below `entry_limit`, best first. Those with nothing in common are left
  // out, as are any that `is_wanted` declines.
  std::vector<PlaceMatch> query(const PlaceDescriptor& place, int count, int entry_limit,
                                const std::function<bool(int entry)>& is_wanted = {}) const;

  int size() const { return static_cast<int>(places_.size()); }

 private:
  std::vector<int> count_votes(const PlaceDescriptor& place, int entry_limit) const;

  std::deque<PlaceDescriptor> places_;
  // For each value of a code's first bits, the features that have it, as entry << 32 | the other bits.
  std::vector<std::vector<std::uint64_t>> postings_;
};

}  // namespace anyrig
