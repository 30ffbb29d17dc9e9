#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "fleet/messages.hpp"
#include "geometry/trajectory.hpp"

namespace anyrig::fleet {

// A robot's own map.db, read while its run writes it. Failures throw Error.
class Outbox {
 public:
  Outbox(std::filesystem::path map_path, std::string name)
      : map_path_(std::move(map_path)), name_(std::move(name)) {}

  // Takes note of some of the records that have been added. Returns whether that was all of them.
  bool catch_up();

  std::size_t size() const { return prefixes_.size() - 1; }

  // A delivery that follows the first `stored` records, or all that there are. It has no records
  // without `layers`.
  Delivery delivery_after(std::size_t stored, const std::optional<Layers>& layers) const;

  // The newest keyframe of the frame's piece.
  std::optional<TimedPose> newest_pose_in(const CommonFrame& frame) const;

 private:
  // What the first so many records come to.
  struct Prefix {
    Digest digest = 0;
    LandmarkId next_landmark = 0;
  };

  void note(const Record& record);
  Record as_sent(Record record, std::size_t index) const;

  std::filesystem::path map_path_;
  std::string name_;
  std::size_t newest_start_ = 0;                           // the index of that record
  std::vector<Prefix> prefixes_ = std::vector<Prefix>(1);  // of 0, 1, ... records
  std::map<int, TimedPose> newest_poses_;                  // in each piece's odometry
};

}  // namespace anyrig::fleet
