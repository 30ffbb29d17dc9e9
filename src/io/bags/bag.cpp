#include "io/bags/bag.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "geometry/error.hpp"
#include "io/image_file.hpp"
#include "io/layouts/file_names.hpp"
#include "io/text.hpp"

namespace anyrig::bags {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { kOther, kRos1, kMcap, kSqlite, kZstd };

constexpr std::size_t kSniffedBytes = 16;

Format format_starting(std::string_view start) {
  if (start.starts_with("#ROSBAG")) return Format::kRos1;
  if (start.starts_with("\x89MCAP")) return Format::kMcap;
  if (start.starts_with("SQLite format 3")) return Format::kSqlite;
  return start.starts_with(kZstdMagic) ? Format::kZstd : Format::kOther;
}

Format format_of(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return Format::kOther;
  std::string start(kSniffedBytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return format_starting(start);
}

Error no_bag(const std::string& name) {
  return Error{name + " holds no bag of ROS 1, MCAP or SQLite; move it away, or copy it again"};
}

// Looks at its first block before it unpacks the rest.
UnpackedFile unpack_bag(const fs::path& path) {
  const OpenFile packed(path, path.string());
  const Bytes start = decompress(Compression::kZstd, packed.read(0, 1 << 18), kSniffedBytes);
  if (format_starting(start.view) == Format::kOther) throw no_bag(path.string());
  return UnpackedFile(packed);
}

// ROS 2's metadata.yaml is not needed, which is as well, since a crash leaves none.
std::vector<fs::path> files_in(const fs::path& folder) {
  constexpr std::array kEndings{".bag", ".bag.active", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd"};
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = lower_case(entry.path().filename().string());
    const auto is_ending = [&](const char* ending) { return name.ends_with(ending); };
    if (name.starts_with('.') || std::ranges::none_of(kEndings, is_ending)) continue;
    // Playing a compressed bag leaves its files unpacked beside it.
    const bool is_copy = name.ends_with(".zstd") && fs::exists(fs::path(entry.path()).replace_extension());
    if (!is_copy && fs::file_size(entry.path(), unreadable) > 0) files.push_back(entry.path());
  }
  return files;
}

std::vector<fs::path> files_of(const std::vector<fs::path>& inputs) {
  std::vector<fs::path> files;
  for (const fs::path& input : inputs) {
    if (!is_bag(input))
      throw Error(input.string() +
                  " is not a bag, but another input is; give only the files of one recording");
    std::ranges::copy(fs::is_directory(input) ? files_in(input) : std::vector{input},
                      std::back_inserter(files));
  }
  sort_naturally(files);
  return files;
}

// rosbag2 can compress each message by itself. One that it did not starts with a zero.
Message unpacked(Message message) {
  message.read = [read = std::move(message.read)](std::size_t wanted) {
    Bytes start = read(wanted);
    if (!start.view.starts_with(kZstdMagic)) return start;
    return decompress(Compression::kZstd, wanted == Message::kWhole ? start : read(Message::kWhole), wanted);
  };
  return message;
}

}  // namespace

bool is_bag(const fs::path& path) {
  if (!fs::is_directory(path)) return format_of(path) != Format::kOther;
  // Datasets often ship a bag beside their images.
  const auto is_folder = [](const fs::directory_entry& entry) {
    return entry.is_directory() && !entry.path().filename().string().starts_with('.');
  };
  const auto is_image = [](const fs::directory_entry& entry) { return is_image_file(entry.path()); };
  return !files_in(path).empty() && (fs::exists(path / "metadata.yaml") ||
                                     (std::ranges::none_of(fs::directory_iterator(path), is_folder) &&
                                      std::ranges::none_of(fs::directory_iterator(path), is_image)));
}

Bag::Bag(const std::vector<fs::path>& inputs, Decoder& decoder, Warnings& warnings)
    : name_(inputs[0].string()), cache_(decoder) {
  for (const fs::path& path : files_of(inputs)) {
    Part& part = parts_.emplace_back();
    if (format_of(path) == Format::kZstd) {
      part.file = open(unpack_bag(path).path(), path.string());
    } else {
      part.file = open(path, path.string());
    }
    if (part.file->is_cut_short())
      warnings.add(path.string() + " is cut short or damaged; it was read up to its last whole message");
    for (Topic topic : part.file->topics()) {
      if (const std::size_t at = topic.type.find("/msg/"); at != std::string::npos) topic.type.erase(at, 4);
      const std::int64_t count = std::exchange(topic.messages, 0);
      if (count == 0) continue;
      part.counts[topic.name] += count;
      topics_.try_emplace(topic.name, topic).first->second.messages += count;
    }
  }
}

std::unique_ptr<BagFile> Bag::open(const fs::path& path, const std::string& name) {
  const auto file = std::make_shared<const OpenFile>(path, name);
  switch (format_of(path)) {
    case Format::kRos1:
      kind_ = "ROS 1 bag";
      return open_ros1(file, cache_);
    case Format::kMcap:
      kind_ = "MCAP bag";
      return open_mcap(file, cache_);
    case Format::kSqlite:
      kind_ = "SQLite bag";
      return open_sqlite(path, name);
    default:
      throw no_bag(name);
  }
}

std::vector<Topic> Bag::topics_of(const std::string& type) const {
  std::vector<Topic> topics;
  for (const auto& [name, topic] : topics_) {
    if (topic.type == type) topics.push_back(topic);
  }
  return topics;
}

Cursor Bag::read(const Topic& topic, std::int64_t first) const {
  return [this, topic, first, part = parts_.begin(), cursor = Cursor()]() mutable -> std::optional<Message> {
    for (;; ++part) {
      if (std::optional<Message> message = cursor ? cursor() : std::nullopt)
        return topic.is_cdr ? unpacked(std::move(*message)) : message;
      cursor = nullptr;
      if (part == parts_.end()) return std::nullopt;
      const std::int64_t count = part->counts.contains(topic.name) ? part->counts.at(topic.name) : 0;
      if (first < count) cursor = part->file->read(topic.name, first);
      first = std::max<std::int64_t>(first - count, 0);
    }
  };
}

}  // namespace anyrig::bags
