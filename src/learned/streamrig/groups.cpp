#include "learned/streamrig/groups.hpp"

#include <cerrno>
#include <cstring>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// The cache never leaves its machine, so numbers are stored as they are in memory.
template <typename Number>
void put(std::ostream& out, const Number* numbers, std::size_t count = 1) {
  out.write(reinterpret_cast<const char*>(numbers), static_cast<std::streamsize>(count * sizeof(Number)));
}

template <typename Number>
void take(std::istream& in, Number* numbers, std::size_t count = 1) {
  in.read(reinterpret_cast<char*>(numbers), static_cast<std::streamsize>(count * sizeof(Number)));
}

[[noreturn]] void refuse(const fs::path& path) {
  throw Error(path.string() + ": these cached features cannot be read; delete the file, and train again");
}

}  // namespace

void Group::read_features(std::span<std::uint16_t> features) const {
  std::ifstream in(*file, std::ios::binary);
  take(in.seekg(offset), features.data(), features.size());
  if (!in) refuse(*file);
}

GroupWriter::GroupWriter(fs::path path) : path_(std::move(path)), partial_(path_.string() + ".partial") {
  out_.open(partial_, std::ios::binary);
  check();
}

void GroupWriter::add(const Group& group, const Features& features) {
  put(out_, &group.time_ns);
  put(out_, &group.camera);
  for (const SE3& pose : group.world_from_views) put(out_, pose.data(), SE3::num_parameters);
  put(out_, features.data(), features.size());
  check();
}

void GroupWriter::finish() {
  out_.close();
  check();
  fs::rename(partial_, path_);
}

void GroupWriter::check() const {
  if (!out_) {
    throw Error(partial_.string() + ": cannot write the cached features: " + std::strerror(errno) +
                "; make room, and repeat the command");
  }
}

std::vector<Group> read_groups(const fs::path& path, int views, std::int64_t feature_count) {
  const auto file = std::make_shared<const fs::path>(path);
  const auto size = static_cast<std::int64_t>(fs::file_size(path));
  std::ifstream in(path, std::ios::binary);
  std::vector<Group> groups;
  for (std::int64_t end = 0; end < size;) {
    Group& group = groups.emplace_back(Group{.world_from_views = std::vector<SE3>(views), .file = file});
    take(in.seekg(end), &group.time_ns);
    take(in, &group.camera);
    for (SE3& pose : group.world_from_views) take(in, pose.data(), SE3::num_parameters);
    group.offset = in.tellg();
    end = group.offset + feature_count * static_cast<std::int64_t>(sizeof(Features::value_type));
    if (!in || end > size || group.camera < Group::kAllCameras || group.camera >= views) refuse(path);
  }
  return groups;
}

}  // namespace anyrig
