#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "map/records.hpp"

struct sqlite3;

namespace anyrig {

// A map.db: records that are only ever appended, each in a transaction of its own. Failures throw Error.
class Store {
 public:
  static constexpr int kFormatVersion = 1;

  // The file must not exist.
  static Store create(const std::filesystem::path& path);

  // For reading only. The map of a killed run opens too.
  static Store open(const std::filesystem::path& path);

  void append(const Record& record);

  // Calls `visit` on every record in order, or on those of the last run.
  void read(const std::function<void(const Record&)>& visit, bool last_run_only = false) const;

  // Leaves the map as one file that can be copied, or read from a read-only folder.
  void seal();

 private:
  Store(std::filesystem::path path, int flags);

  std::filesystem::path path_;
  std::shared_ptr<sqlite3> database_;
};

}  // namespace anyrig
