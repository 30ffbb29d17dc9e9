#pragma once

#include <algorithm>

#include "map/records.hpp"

namespace anyrig {

// Moves on past the numbers in a record of an earlier run.
inline void skip_numbers(const Record& record, Numbering& next) {
  const auto* const submap = std::get_if<Submap>(&record);
  if (submap == nullptr) return;
  next.piece = submap->piece + 1;
  for (const Keyframe& keyframe : submap->keyframes) next.keyframe = keyframe.id + 1;
  if (!submap->landmarks.empty()) next.landmark = std::max(next.landmark, submap->landmarks.back().id + 1);
}

}  // namespace anyrig
