#pragma once

#include "atlas/map.hpp"

namespace anyrig {

// Whether drift could have put a keyframe where it is believed to be, if it truly is where a loop claims. A
// place that looks the same but lies further off is another place. Both seats are in one group.
bool drift_explains(const Map& map, const Seat& believed, const Seat& claimed);

}  // namespace anyrig
