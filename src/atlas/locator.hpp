#pragma once

#include <optional>
#include <vector>

#include "atlas/map.hpp"
#include "atlas/places.hpp"
#include "atlas/registration.hpp"

namespace anyrig {

// Knows where in the map the odometry is, and recognises the places that it comes back to.
class Locator {
 public:
  Locator(const Map& map, const Registration& registration) : map_(map), registration_(registration) {}

  // Follows a submap that has been added to the map.
  void note(const Submap& submap);

  // Places the odometry's newest keyframe. Returns the loop that this revealed, and those that were rejected.
  std::vector<Record> locate(const Submap& recent);

  // Empty until the piece has met the map.
  std::optional<Seat> odometry_seat(int piece) const;

  std::vector<Landmark> landmarks_near(const Submap& recent) const;

 private:
  // Where the odometry's frame was, as of one keyframe.
  struct Anchor {
    int piece;
    KeyframeId keyframe;
    Seat odom;
  };
  struct Chain {
    int piece;
    KeyframeId keyframe;  // the newest in the map
    SE3 odom_from_rig;
  };

  void anchor_at(int piece, const Keyframe& keyframe, const Seat& seat);
  bool is_old(int node) const;
  std::vector<int> nodes_near(const Submap& recent, const Seat& seat, std::size_t count, bool old) const;
  std::vector<int> candidates(const Submap& recent, bool attached) const;
  std::optional<RejectionReason> doubt_about(const Loop& loop, const Submap& recent) const;
  Loop moved_onto_chain(Loop loop, const Submap& recent) const;

  const Map& map_;
  const Registration& registration_;
  Places places_{map_};
  std::optional<Anchor> anchor_;
  std::optional<Chain> chain_;
};

}  // namespace anyrig
