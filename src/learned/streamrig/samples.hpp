#pragma once

#include "geometry/rig.hpp"
#include "learned/streamrig/groups.hpp"
#include "sim/random.hpp"

// Which groups StreamRig trains on.
namespace anyrig {

// Groups in order of time, with no break between them.
using Stretch = std::span<const Group>;
// An anchor and its queries.
using Sample = std::vector<const Group*>;

// Cuts at pauses longer than `max_gap_ns`, and drops what has fewer than `min_size` groups.
std::vector<Stretch> stretches_of(std::span<const Group> groups, TimeNs max_gap_ns, int min_size);

// Each with a chance in proportion to itself.
int draw_length(int shortest, int longest, sim::Random& random);

// Stage II: rigs that are from 1 to `max_gap` frames apart. Every stretch must have `length` of them.
Sample draw_window(std::span<const Stretch> stretches, int length, int max_gap, sim::Random& random);

// One recording's groups for Stage I.
struct Tracks {
  Rig pinholes;
  std::vector<Group> groups;  // at least two, in order of time
  double range_m = 1;         // how far away the scene is taken to be
};

// How much two groups see of each other, from 0 to 1: the mean of each view's best share in the other group.
double overlap(const Tracks& tracks, const Group& a, const Group& b);

// Stage I: two groups, in either order, at most `reach` apart in their list, that overlap by `least`. If
// there seem to be none, the best that was tried.
Sample draw_pair(std::span<const Tracks> recordings, int reach, double least, sim::Random& random);

// The pose of every view but the first, in the first's frame.
std::vector<SE3> labels_of(const Sample& sample);

}  // namespace anyrig
