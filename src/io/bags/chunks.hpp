#pragma once

#include <deque>
#include <map>

#include "io/bags/bag_file.hpp"
#include "io/decoder.hpp"

// ROS 1 bags and MCAP files are both rows of chunks, each followed by an index of its messages. Only those
// indexes are needed, so a file whose end is missing is read in the same way as a whole one.
namespace anyrig::bags {

struct Chunk {
  std::uint64_t offset = 0;
  std::uint64_t stored_bytes = 0;
  std::uint64_t bytes = 0;  // at most, once unpacked
  Compression compression = Compression::kNone;
  std::uint32_t crc = 0;  // of the unpacked bytes; 0 for none
  std::vector<std::pair<std::uint32_t, std::uint32_t>>
      counts;  // of messages, by channel; empty without an index
};

// What a file says about its channels, wherever it says it.
struct Channels {
  struct Channel {
    std::string topic;
    std::uint32_t schema = 0;
    bool is_cdr = false;
  };
  std::map<std::uint32_t, Channel> by_id;
  std::map<std::uint32_t, std::string> types_by_schema;
};

struct ChunkEntry {
  std::uint32_t channel = 0;
  std::int64_t log_time_ns = 0;
  std::string_view data;
};

// Adds a chunk's messages to `entries`, and its channels to `channels` unless that is null. Throws
// DamagedBytes when it meets a record that is not whole.
using ChunkParser = void (*)(std::string_view records, std::vector<ChunkEntry>& entries, Channels* channels);

struct ChunkList {
  std::shared_ptr<const OpenFile> file;
  ChunkParser parse = nullptr;
  std::vector<Chunk> chunks;
  Channels channels;
  bool is_cut_short = true;
};

// Lets the cursors of a bag share the chunks that they unpack, and unpacks ahead on spare threads.
class ChunkCache {
 public:
  using Handle = std::shared_ptr<const Decoder::Pixels>;  // gives a row of bytes; an empty one for damage

  explicit ChunkCache(Decoder& decoder) : decoder_(&decoder) {}
  Handle fetch(const std::shared_ptr<const OpenFile>& file, const Chunk& chunk, bool ahead);

 private:
  Decoder* decoder_;
  std::deque<std::pair<const Chunk*, Handle>> kept_;  // the newest first
};

// `fill` adds what the file holds to the list, and may end by throwing DamagedBytes.
std::unique_ptr<BagFile> open_chunks(ChunkList list, void (*fill)(ChunkList&), ChunkCache& cache);

}  // namespace anyrig::bags
