#pragma once

#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "geometry/error.hpp"

namespace anyrig::fleet {

// An open folder, which is created if need be. Failures throw Error.
class FolderHandle {
 public:
  explicit FolderHandle(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    if (error) throw Error(path_.string() + ": cannot create this folder: " + error.message());
    descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
  }
  ~FolderHandle() { close(descriptor_); }
  FolderHandle(const FolderHandle&) = delete;
  FolderHandle& operator=(const FolderHandle&) = delete;

  // Makes its list of files survive a power cut.
  void sync() const {
    if (fsync(descriptor_) != 0) fail();
  }

  // Until this handle or its process ends. False if another has the lock.
  bool try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

 private:
  [[noreturn]] void fail() const {
    throw Error(path_.string() + ": " + std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace anyrig::fleet
