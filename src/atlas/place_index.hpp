#pragma once

#include <vector>

#include "map/place_descriptor.hpp"

namespace anyrig {

struct PlaceMatch {
  int entry = 0;
  float score = 0;  // higher is more alike; compare it with PlaceIndex::kWorthChecking
};

// Answers "have we been here?".
class PlaceIndex {
 public:
  // Places that were never seen rarely score this much.
  static constexpr float kWorthChecking = 1;

  // Returns the entry's number: 0, 1, 2, ...
  int add(const PlaceDescriptor& place);

  // At most `count` of the entries below `entry_limit`, best first.
  std::vector<PlaceMatch> query(const PlaceDescriptor& place, int count, int entry_limit) const;

  int size() const { return static_cast<int>(places_.size()); }

 private:
  std::vector<PlaceDescriptor> places_;
};

}  // namespace anyrig
