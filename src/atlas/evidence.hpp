#pragma once

#include <deque>
#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// Holds back the loops that nothing in the map vouches for, until enough of them agree with each other.
class Evidence {
 public:
  static constexpr std::size_t kMinKeyframes = 3;  // on the new side; the old side needs two

  explicit Evidence(const Map& map) : map_(map) {}

  // Returns this loop and those that agree with it, or none if they are too few. Both ends must be nodes.
  std::vector<Loop> weigh(Loop loop);

 private:
  const Map& map_;
  std::deque<Loop> waiting_;
};

}  // namespace anyrig
