#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "map/encoding.hpp"

struct sqlite3;

namespace anyrig {

// A map.db: records that are only ever appended, each in a transaction of its own. Failures throw Error.
class Store {
 public:
  // The file must not exist.
  static Store create(const std::filesystem::path& path);

  // For reading only. The map of a killed run opens too.
  static Store open(const std::filesystem::path& path);

  // For appending to a map of the current format, sealed or not.
  static Store reopen(const std::filesystem::path& path);

  int format_version() const { return version_; }
  std::int64_t record_count() const;

  void append(const Record& record);

  // From now on, append() waits for the disk, so that a power cut cannot take the record back.
  void sync_each_record();

  // Calls `visit` on every record in order, or on those of the last run.
  void read(const std::function<void(const Record&)>& visit, bool last_run_only = false) const;

  // The same for at most `max_count` records, after skipping `first`. It sees what a writer has added since.
  void read_from(std::int64_t first, std::int64_t max_count,
                 const std::function<void(const Record&)>& visit) const;

  // Leaves the map as one file that can be copied, or read from a read-only folder.
  void seal();

 private:
  Store(std::filesystem::path path, int flags);
  static Store open_existing(const std::filesystem::path& path, int flags);

  std::filesystem::path path_;
  std::shared_ptr<sqlite3> database_;
  int version_ = kFormatVersion;
};

}  // namespace anyrig
