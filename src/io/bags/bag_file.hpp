#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/bags/storage.hpp"

namespace anyrig::bags {

struct Topic {
  std::string name;
  std::string type;     // such as sensor_msgs/msg/Image
  bool is_cdr = false;  // serialised as in ROS 2, rather than ROS 1
  std::int64_t messages = 0;
};

struct Message {
  static constexpr std::size_t kWhole = SIZE_MAX;

  std::int64_t log_time_ns = 0;
  // At least the first `wanted` bytes, on any thread. None if the message is lost.
  std::function<Bytes(std::size_t wanted)> read = [](std::size_t) { return Bytes(); };
};

// A topic's messages, in the order in which they were written. Empty at the end.
using Cursor = std::function<std::optional<Message>()>;

// One file of a bag.
class BagFile {
 public:
  virtual ~BagFile() = default;
  // A name may come more than once.
  virtual std::vector<Topic> topics() const = 0;
  virtual bool is_cut_short() const = 0;
  // From the topic's message number `first` on. The cursor must not outlive the file.
  virtual Cursor read(const std::string& topic, std::int64_t first) const = 0;
};

class ChunkCache;

// Each throws Error.
std::unique_ptr<BagFile> open_ros1(std::shared_ptr<const OpenFile> file, ChunkCache& cache);
std::unique_ptr<BagFile> open_mcap(std::shared_ptr<const OpenFile> file, ChunkCache& cache);
// `name` is for messages.
std::unique_ptr<BagFile> open_sqlite(const std::filesystem::path& path, const std::string& name);

}  // namespace anyrig::bags
