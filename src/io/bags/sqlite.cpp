// rosbag2's SQLite storage: a table of topics, and one of messages.

#include <deque>
#include <map>

#include <sqlite3.h>

#include "geometry/error.hpp"
#include "io/bags/bag_file.hpp"

namespace anyrig::bags {
namespace {

namespace fs = std::filesystem;

using Statement = std::shared_ptr<sqlite3_stmt>;

std::string uri_of(const fs::path& path) {
  std::string uri = "file://";
  for (const char c : fs::absolute(path).string())
    uri += c == '%' ? "%25" : c == '?' ? "%3f" : c == '#' ? "%23" : std::string(1, c);
  // An immutable file gets no lock files beside it, but a crashed recorder's log would be passed over.
  return fs::exists(fs::path(path) += "-wal") ? uri : uri + "?immutable=1";
}

class Database {
 public:
  Database(const fs::path& path, std::string name) : name_(std::move(name)) {
    sqlite3* opened = nullptr;
    sqlite3_open_v2(uri_of(path).c_str(), &opened,
                    SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_FULLMUTEX, nullptr);
    handle_.reset(opened);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);  // one could run for ever
    // With a writable schema, SQLite reads what there is of a file that is shorter than its header says.
    sqlite3_exec(opened, "PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF; PRAGMA cache_size = 64",
                 nullptr, nullptr, nullptr);
  }

  Statement prepare(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
      throw Error(name_ + " is not a ROS 2 bag (" + sqlite3_errmsg(handle_.get()) + "); check the path");
    return {statement, sqlite3_finalize};
  }

  // As Message::read.
  Bytes read(std::int64_t row, std::size_t wanted) const {
    sqlite3_blob* opened = nullptr;
    sqlite3_blob_open(handle_.get(), "main", "messages", "data", row, 0, &opened);
    const std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> blob(opened, sqlite3_blob_close);
    const std::size_t count = std::min<std::size_t>(wanted, sqlite3_blob_bytes(opened));
    if (count == 0) return {};
    check_chunk_size(count, name_);
    cv::Mat bytes(1, static_cast<int>(count), CV_8U);
    return sqlite3_blob_read(opened, bytes.data, bytes.cols, 0) == SQLITE_OK ? Bytes::all_of(bytes) : Bytes();
  }

 private:
  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close_v2};
};

std::string text_in(const Statement& row, int column) {
  const unsigned char* const text = sqlite3_column_text(row.get(), column);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

class SqliteFile : public BagFile {
 public:
  SqliteFile(const fs::path& path, const std::string& name)
      : database_(std::make_shared<Database>(path, name)) {
    const Statement topics = database_->prepare("SELECT id, name, type, serialization_format FROM topics");
    while (sqlite3_step(topics.get()) == SQLITE_ROW) {
      if (text_in(topics, 3) == "cdr")
        topics_[sqlite3_column_int64(topics.get(), 0)] = {text_in(topics, 1), text_in(topics, 2), true};
    }
    count_messages(fs::file_size(path));
  }

  std::vector<Topic> topics() const override {
    std::vector<Topic> topics;
    topics.reserve(topics_.size());
    for (const auto& [id, topic] : topics_) topics.push_back(topic);
    return topics;
  }

  bool is_cut_short() const override { return is_cut_short_; }

  Cursor read(const std::string& topic, std::int64_t first) const override {
    std::string ids;
    for (const auto& [id, candidate] : topics_) {
      if (candidate.name == topic) ids += (ids.empty() ? "" : ",") + std::to_string(id);
    }
    Statement rows = database_->prepare(
        "SELECT rowid, timestamp FROM messages NOT INDEXED WHERE topic_id IN (" + ids +
        ") AND +rowid <= " + std::to_string(last_row_) + " LIMIT -1 OFFSET " + std::to_string(first));
    return [rows, database = database_]() mutable -> std::optional<Message> {
      if (rows && sqlite3_step(rows.get()) != SQLITE_ROW) rows.reset();  // another step would start over
      if (!rows) return std::nullopt;
      return Message{sqlite3_column_int64(rows.get(), 1),
                     [database, row = sqlite3_column_int64(rows.get(), 0)](std::size_t wanted) {
                       return database->read(row, wanted);
                     }};
    };
  }

 private:
  void count_messages(std::uintmax_t file_bytes) {
    constexpr int kSmallestPage = 512;
    constexpr std::size_t kRowsInAPage = 64;
    const Statement rows = database_->prepare("SELECT rowid, topic_id FROM messages NOT INDEXED");
    std::deque<std::pair<std::int64_t, std::int64_t>> latest;  // rows and their topics
    int status = 0;
    while ((status = sqlite3_step(rows.get())) == SQLITE_ROW) {
      last_row_ = sqlite3_column_int64(rows.get(), 0);
      const std::int64_t topic = sqlite3_column_int64(rows.get(), 1);
      if (!topics_.contains(topic)) continue;
      ++topics_.at(topic).messages;
      latest.emplace_back(last_row_, topic);
      if (latest.size() > kRowsInAPage) latest.pop_front();
    }
    // SQLite would fill a page that is partly there with zeros.
    const Statement page = database_->prepare("PRAGMA page_size");
    sqlite3_step(page.get());
    const bool ends_in_a_page = file_bytes % std::max(sqlite3_column_int(page.get(), 0), kSmallestPage) != 0;
    is_cut_short_ = status != SQLITE_DONE || ends_in_a_page;
    // The last page of rows may list messages whose own pages are missing.
    for (; !latest.empty() && latest.back().first > 0; latest.pop_back()) {
      const auto [row, topic] = latest.back();
      const Bytes bytes = database_->read(row, Message::kWhole);
      if (!bytes.view.empty() && !(ends_in_a_page && bytes.view.back() == 0)) return;
      is_cut_short_ = true;
      --topics_.at(topic).messages;
      last_row_ = row - 1;
    }
  }

  std::shared_ptr<const Database> database_;
  std::map<std::int64_t, Topic> topics_;
  std::int64_t last_row_ = 0;  // that is whole
  bool is_cut_short_ = false;
};

}  // namespace

std::unique_ptr<BagFile> open_sqlite(const fs::path& path, const std::string& name) {
  return std::make_unique<SqliteFile>(path, name);
}

}  // namespace anyrig::bags
