#include "map/store.hpp"

#include <limits>
#include <string>

#include <libdeflate.h>
#include <sqlite3.h>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

constexpr int kApplicationId = 0x41524947;  // "ARIG"
constexpr const char* kSeal = "PRAGMA journal_mode = DELETE";
// A write-ahead log survives a kill or a power cut without a wait for the disk on each record.
constexpr const char* kUnseal = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";

const char* advice_for(int code) {
  switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return "; is the disk full? `anyrig export` recovers what was stored";
    case SQLITE_CORRUPT:
      return "; the map is damaged: restore it from a copy, or run again";
    case SQLITE_NOTADB:
      return "; give the folder of an anyrig run, or its map.db";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "; check its permissions, or use a folder that you may write to";
    default:
      return "";
  }
}

[[noreturn]] void fail(const std::filesystem::path& path, sqlite3* database) {
  throw Error(path.string() + ": " + sqlite3_errmsg(database) + advice_for(sqlite3_errcode(database)));
}

// A run that ends in an error leaves one file too, if the disk allows; else its log stays, as after a kill.
int seal_and_close(sqlite3* database) {
  if (sqlite3_db_readonly(database, "main") == 0) sqlite3_exec(database, kSeal, nullptr, nullptr, nullptr);
  return sqlite3_close_v2(database);
}

class Statement {
 public:
  Statement(const std::filesystem::path& path, sqlite3* database, const std::string& sql)
      : path_(path), database_(database) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) fail(path, database);
    statement_.reset(prepared);
  }

  sqlite3_stmt* get() const { return statement_.get(); }

  // Whether there is another row.
  bool step() {
    const int status = sqlite3_step(get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) fail(path_, database_);
    return status == SQLITE_ROW;
  }

  std::int64_t first_integer() { return step() ? sqlite3_column_int64(get(), 0) : 0; }

 private:
  const std::filesystem::path& path_;
  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

void execute(const std::filesystem::path& path, sqlite3* database, const std::string& sql) {
  if (sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(path, database);
}

std::int64_t checksum(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

}  // namespace

Store::Store(std::filesystem::path path, int flags) : path_(std::move(path)) {
  sqlite3* opened = nullptr;
  // An absolute path cannot be mistaken for one of SQLite's special names.
  const int status = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened, flags, nullptr);
  database_.reset(opened, status == SQLITE_OK ? seal_and_close : sqlite3_close_v2);
  if (status != SQLITE_OK) fail(path_, opened);
  sqlite3_busy_timeout(opened, 2000);  // a map's writer and its readers hold each other up for moments
}

Store Store::create(const std::filesystem::path& path) {
  if (std::filesystem::exists(path))
    throw Error(path.string() + " exists already; choose another place for the map");
  Store store(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  // The log comes last, so that the file says what it is even if it is copied without its log.
  execute(path, store.database_.get(),
          "PRAGMA page_size = 65536; BEGIN; PRAGMA application_id = " + std::to_string(kApplicationId) +
              "; PRAGMA user_version = " + std::to_string(kFormatVersion) +
              "; CREATE TABLE records"
              " (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, crc32 INTEGER NOT NULL, data BLOB NOT NULL);"
              "COMMIT;" +
              kUnseal);
  return store;
}

Store Store::open(const std::filesystem::path& path) { return open_existing(path, SQLITE_OPEN_READONLY); }

Store Store::reopen(const std::filesystem::path& path) {
  Store store = open_existing(path, SQLITE_OPEN_READWRITE);
  if (store.version_ != kFormatVersion)
    throw Error(path.string() +
                " has an older format, which can be read but not added to; choose another folder");
  execute(path, store.database_.get(), kUnseal);
  return store;
}

Store Store::open_existing(const std::filesystem::path& path, int flags) {
  if (!std::filesystem::is_regular_file(path))
    throw Error(path.string() + " is missing; give the folder of an anyrig run, or its map.db");
  Store store(path, flags);
  if (Statement(path, store.database_.get(), "PRAGMA application_id").first_integer() != kApplicationId) {
    throw Error(path.string() + " is not an anyrig map; give the folder of an anyrig run, or its map.db");
  }
  store.version_ =
      static_cast<int>(Statement(path, store.database_.get(), "PRAGMA user_version").first_integer());
  if (store.version_ < 1 || store.version_ > kFormatVersion) {
    throw Error(path.string() + " has format version " + std::to_string(store.version_) +
                ", and this anyrig reads up to version " + std::to_string(kFormatVersion) +
                "; upgrade anyrig");
  }
  return store;
}

std::int64_t Store::record_count() const {
  return Statement(path_, database_.get(), "SELECT ifnull(max(id), 0) FROM records").first_integer();
}

void Store::append(const Record& record) {
  const std::string bytes = encode(record);
  Statement insert(path_, database_.get(), "INSERT INTO records (kind, crc32, data) VALUES (?, ?, ?)");
  sqlite3_bind_int64(insert.get(), 1, static_cast<std::int64_t>(record.index()));
  sqlite3_bind_int64(insert.get(), 2, checksum(bytes));
  if (sqlite3_bind_blob64(insert.get(), 3, bytes.data(), bytes.size(), SQLITE_STATIC) != SQLITE_OK)
    fail(path_, database_.get());
  insert.step();
}

void Store::sync_each_record() { execute(path_, database_.get(), "PRAGMA synchronous = FULL"); }

void Store::read(const std::function<void(const Record&)>& visit, bool last_run_only) const {
  constexpr const char* kBeforeLastRun = "SELECT ifnull(max(id), 1) - 1 FROM records WHERE kind = 0";
  read_from(last_run_only ? Statement(path_, database_.get(), kBeforeLastRun).first_integer() : 0,
            std::numeric_limits<std::int64_t>::max(), visit);
}

void Store::read_from(std::int64_t first, std::int64_t max_count,
                      const std::function<void(const Record&)>& visit) const {
  Statement rows(path_, database_.get(),
                 "SELECT id, kind, crc32, data FROM records WHERE id > ? ORDER BY id LIMIT ?");
  sqlite3_bind_int64(rows.get(), 1, first);
  sqlite3_bind_int64(rows.get(), 2, max_count);
  for (std::int64_t previous = first; rows.step();) {
    const std::int64_t id = sqlite3_column_int64(rows.get(), 0);
    const auto* const data = static_cast<const char*>(sqlite3_column_blob(rows.get(), 3));
    const std::string_view bytes(data, sqlite3_column_bytes(rows.get(), 3));
    Record record;
    try {
      if (checksum(bytes) != sqlite3_column_int64(rows.get(), 2)) throw Error("its checksum is wrong");
      record = decode(sqlite3_column_int64(rows.get(), 1), bytes, version_);
      if (id != previous + 1 || (previous == 0 && !std::holds_alternative<RunStart>(record)))
        throw Error("one before it is missing");
    } catch (const Error& problem) {
      throw Error(path_.string() + " is damaged at record " + std::to_string(id) + ": " + problem.what() +
                  "; restore the map from a copy, or run again");
    }
    previous = id;
    visit(record);
  }
}

void Store::seal() {
  // Someone who is reading the map keeps its log in use, which is no reason to fail a finished run.
  const int status = sqlite3_exec(database_.get(), kSeal, nullptr, nullptr, nullptr);
  if (status != SQLITE_OK && status != SQLITE_BUSY) fail(path_, database_.get());
}

}  // namespace anyrig
