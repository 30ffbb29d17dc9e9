#pragma once

#include <map>

#include "io/bags/chunks.hpp"
#include "io/warnings.hpp"

namespace anyrig::bags {

// Whether this is a file of a bag, judged by its content, or a folder of such files.
bool is_bag(const std::filesystem::path& path);

// A ROS 1 or ROS 2 bag of one file or several. Its memory does not grow with its messages.
class Bag {
 public:
  // The decoder must outlive it. Throws Error.
  Bag(const std::vector<std::filesystem::path>& inputs, Decoder& decoder, Warnings& warnings);
  Bag(const Bag&) = delete;
  Bag& operator=(const Bag&) = delete;

  const std::string& name() const { return name_; }
  const std::string& kind() const { return kind_; }
  std::string place_of(const Topic& topic) const { return name_ + ":" + topic.name; }

  // Those with messages of a type, such as sensor_msgs/Image, in order of name.
  std::vector<Topic> topics_of(const std::string& type) const;

  // As BagFile::read().
  Cursor read(const Topic& topic, std::int64_t first = 0) const;

 private:
  struct Part {
    std::unique_ptr<BagFile> file;
    std::map<std::string, std::int64_t> counts;  // by topic
  };

  std::unique_ptr<BagFile> open(const std::filesystem::path& path, const std::string& name);

  std::string name_;
  std::string kind_;
  ChunkCache cache_;
  std::vector<Part> parts_;
  std::map<std::string, Topic> topics_;
};

}  // namespace anyrig::bags
