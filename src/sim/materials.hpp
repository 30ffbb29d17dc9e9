#pragma once

#include "sim/random.hpp"
#include "sim/texture.hpp"

namespace anyrig::sim {

// Each call draws its own brightness, slant, proportions and clutter, so that places differ in kind and not
// just in detail.

// Overlapping patches at seven scales, each about half the one before.
Texture patchwork(Random& random, double largest_m, double brightness);

// Patchwork with rows of windows.
Texture facade(Random& random);

}  // namespace anyrig::sim
