#pragma once

#include <algorithm>
#include <vector>

namespace anyrig {

// The value that `share` of the others lie below. There must be at least one.
template <typename T>
T quantile(std::vector<T> values, double share) {
  const auto rank =
      std::min(values.size() - 1, static_cast<std::size_t>(share * static_cast<double>(values.size())));
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

template <typename T>
T median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace anyrig
