#pragma once

#include <map>
#include <string>
#include <vector>

#include "atlas/atlas.hpp"
#include "atlas/matchmaker.hpp"
#include "map/renumbering.hpp"

namespace anyrig {

// One graph for robots that are still under way. It is never refined: a merge of their finished maps is.
class JointAtlas {
 public:
  // Where the piece that a robot is in lies in the common frame.
  struct Placement {
    int piece = 0;  // as the robot numbers it
    Correction correction;
  };

  explicit JointAtlas(AtlasOptions options = {});

  // Takes each robot's records in that robot's order and numbering; robots may take turns freely. Solutions
  // and depth are ignored. Throws Error for a record that cannot follow the robot's last.
  void add(const std::string& name, Record record);

  // Empty until the robot has sent a keyframe.
  std::optional<Placement> correction(const std::string& name) const;

  // The robots whose newest pieces share a frame, by name.
  std::vector<std::vector<std::string>> groups() const;

  const Map& map() const { return map_; }

 private:
  struct Robot {
    int number = 0;
    Renumbering renumbering;
    std::optional<int> run;
    int piece = 0;
    std::optional<Seat> odometry;
  };

  void add(Robot& robot, Submap& submap);

  AtlasOptions options_;
  Map map_{.is_merged = true};
  MapBuilder builder_{map_};
  Matchmaker matchmaker_;
  Numbering numbering_;
  std::map<std::string, Robot> robots_;
  int met_ = 0;  // nodes
};

}  // namespace anyrig
