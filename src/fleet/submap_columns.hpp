#pragma once

#include <span>

#include "fleet/tape.hpp"
#include "map/submap.hpp"

namespace anyrig::fleet {

constexpr std::size_t kSubmapColumns = 48;

// Passes the bulk of a submap, rounded to well within its noise: the keyframes' observations, descriptors and
// embeddings, and the landmarks. For reading, the submap must hold its keyframes and their views already.
void pass_columns(std::span<Tape> tapes, Submap& submap);

// It takes next to no bytes, and no eye can place it.
inline Appearance blank_appearance() { return {{}, Eigen::Matrix<float, 3, 2>::Zero()}; }

// Removes what pass_columns() carries.
void remove_columns(Submap& submap);

}  // namespace anyrig::fleet
