#include "atlas/place_index.hpp"

#include <algorithm>
#include <bit>

namespace anyrig {

int PlaceIndex::add(const PlaceDescriptor& place) {
  places_.push_back(place);
  return size() - 1;
}

std::vector<PlaceMatch> PlaceIndex::query(const PlaceDescriptor& place, int count, int entry_limit) const {
  std::vector<PlaceMatch> matches;
  for (int entry = 0; entry < std::min(entry_limit, size()); ++entry) {
    const auto known = std::span(places_[entry].features).first(places_[entry].count);
    const auto shared = std::ranges::count_if(std::span(place.features).first(place.count), [&](auto a) {
      return std::ranges::any_of(known, [&](auto b) { return std::popcount(a ^ b) <= 4; });
    });
    matches.push_back({entry, static_cast<float>(shared) / 40});
  }
  std::ranges::stable_sort(matches, std::greater{}, &PlaceMatch::score);
  matches.resize(std::min<std::size_t>(matches.size(), count));
  return matches;
}

}  // namespace anyrig
