#pragma once

#include <map>
#include <vector>

#include "atlas/evidence.hpp"
#include "atlas/places.hpp"
#include "atlas/registration.hpp"

namespace anyrig {

// Finds the places that robots share. Each has closed its own loops already.
class Matchmaker {
 public:
  // Where two paths are known to run together, every `stride`th node is tied to the other path.
  Matchmaker(const Map& map, const Registration& registration, int stride)
      : map_(map), registration_(registration), stride_(stride) {}

  // For each of the map's runs, in order. Runs of one robot have met before, and are not compared.
  void add_run(int robot) { robots_.push_back(robot); }

  // Compares a node with all before it. Each node comes once, in order, after the last call's loops have been
  // added to the map.
  std::vector<Loop> meet(int node);

  // For each pair of runs, the attempt that got furthest, if it left them apart; the furthest first.
  std::vector<Rejection> near_misses() const;

 private:
  struct Tie {
    int rank = 0;  // of its new end
    int old = 0;
  };
  struct Miss {
    std::pair<int, float> progress;  // how many checks it passed, and how alike it looked
    Rejection rejection;
  };

  bool are_strangers(int a, int b) const { return robots_[map_.nodes[a].run] != robots_[map_.nodes[b].run]; }
  std::vector<Places::Match> candidates(int node, const Submap& around);
  void note_miss(int node, const Places::Match& match, RejectionReason reason);

  const Map& map_;
  const Registration& registration_;
  int stride_;
  std::vector<int> robots_;  // of each run
  Places places_{map_};
  Evidence evidence_{map_};
  std::map<int, Tie> ties_;                     // the newest of each piece
  std::map<std::pair<int, int>, Miss> misses_;  // by runs
};

}  // namespace anyrig
