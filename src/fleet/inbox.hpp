#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fleet/packing.hpp"
#include "fleet/record_check.hpp"
#include "map/store.hpp"

namespace anyrig::fleet {

// The server's copy of one robot's map, in a folder of its own. Failures throw Error.
class Inbox {
 public:
  // Reads what the folder holds. Nothing is created before the first record.
  explicit Inbox(std::filesystem::path folder);

  // Throws Error if the record cannot come next.
  void check(const Record& record) const { check_.check(record); }

  // The record is on the disk when this returns.
  void append(const Record& record);

  // Notes that the robot has sent all that it has, until it sends more.
  void mark_finished();

  std::filesystem::path map_path() const { return folder_ / "map.db"; }
  std::size_t size() const { return digests_.size() - 1; }
  Digest digest(std::size_t record_count) const { return digests_[record_count]; }
  std::size_t keyframe_count() const { return check_.keyframe_count(); }
  bool is_finished() const { return is_finished_; }

 private:
  void create(const Record& first);
  void open();
  void note(const Record& record);
  std::filesystem::path mark_path() const { return folder_ / "finished"; }

  std::filesystem::path folder_;
  std::optional<Store> store_;
  RecordCheck check_;
  std::vector<Digest> digests_{0};
  bool is_finished_ = false;
};

}  // namespace anyrig::fleet
