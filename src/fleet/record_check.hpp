#pragma once

#include <unordered_set>

#include "map/renumbering.hpp"

namespace anyrig::fleet {

// Whether a robot's records make sense together. All robots share one atlas, which trusts what it is given.
class RecordCheck {
 public:
  explicit RecordCheck(std::string robot) : robot_(std::move(robot)) {}

  // Throws Error if the record cannot come next.
  void check(const Record& record) const;

  void note(const Record& record);

  std::size_t keyframe_count() const { return keyframes_.size(); }

 private:
  void check(const RunStart& start) const;
  void check(const Submap& submap) const;
  void check(const Loop& loop) const;
  void check(const Rejection& rejection) const;
  void check(const Solution& solution) const;
  void check(const SubmapDepth& depth) const;
  void check(const Merge& merge) const;
  void check_known(KeyframeId keyframe) const;

  std::string robot_;
  std::vector<std::size_t> camera_counts_;  // of each run
  std::size_t open_runs_ = 0;               // that a solution would be for
  std::unordered_set<KeyframeId> keyframes_;
  // Only to see that a merge could renumber the records.
  mutable Renumbering renumbering_;
  mutable Numbering numbering_;
};

}  // namespace anyrig::fleet
