#include "fleet/inbox.hpp"

#include "fleet/folder_handle.hpp"
#include "io/file.hpp"

namespace anyrig::fleet {

namespace fs = std::filesystem;

Inbox::Inbox(fs::path folder) : folder_(std::move(folder)), check_(folder_.filename()) {
  if (!fs::exists(map_path())) return;
  open();
  store_->read([this](const Record& record) {
    try {
      check(record);
    } catch (const Error& error) {
      throw Error(map_path().string() + ", record " + std::to_string(size() + 1) + ": " + error.what() +
                  "; move that folder away, and send the robot's map again");
    }
    note(record);
  });
  is_finished_ = fs::exists(mark_path());
}

void Inbox::append(const Record& record) {
  if (std::exchange(is_finished_, false)) fs::remove(mark_path());
  if (store_) {
    store_->append(record);
  } else {
    create(record);
  }
  note(record);
}

void Inbox::mark_finished() {
  if (is_finished_ || !store_) return;
  write_file(mark_path(), "");
  is_finished_ = true;
}

// Under another name first, so that a kill cannot leave half a map.
void Inbox::create(const Record& first) {
  const FolderHandle folder(folder_);
  const fs::path draft = folder_ / "draft.db";
  for (const char* ending : {"", "-journal", "-wal", "-shm"}) fs::remove(draft.string() + ending);
  Store::create(draft).append(first);
  fs::rename(draft, map_path());
  folder.sync();
  FolderHandle(folder_.parent_path()).sync();
  open();
}

void Inbox::open() {
  store_ = Store::reopen(map_path());
  store_->sync_each_record();
}

void Inbox::note(const Record& record) {
  check_.note(record);
  digests_.push_back(extend(digests_.back(), record));
}

}  // namespace anyrig::fleet
