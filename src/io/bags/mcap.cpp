// MCAP, which holds the messages of ROS 2 or ROS 1. A record is an opcode, a 64-bit length and its content.

#include "io/bags/chunks.hpp"
#include "io/byte_reader.hpp"

namespace anyrig::bags {
namespace {

constexpr std::uint64_t kMagicBytes = 8;
constexpr std::uint64_t kPrefixBytes = 9;
constexpr std::uint64_t kPeekBytes = 128;  // covers all of a chunk's or index's record but its payload
constexpr std::uint64_t kMcapEntryBytes = 16;
constexpr std::uint64_t kLooseBytes = 1 << 20;

enum class Opcode : std::uint8_t {
  kNone = 0,
  kFooter = 2,
  kSchema = 3,
  kChannel = 4,
  kMessage = 5,
  kChunk = 6,
  kIndex = 7
};

void add_description(Opcode op, ByteReader in, Channels& channels) {
  const auto id = in.read<std::uint16_t>();
  if (op == Opcode::kSchema) {
    channels.types_by_schema[id] = in.sized();
    return;
  }
  const auto schema = in.read<std::uint16_t>();
  const std::string_view topic = in.sized();
  const std::string_view encoding = in.sized();
  const bool is_ros = encoding == "cdr" || encoding == "ros1";
  channels.by_id[id] = {std::string(topic), is_ros ? schema : 0U, encoding == "cdr"};
}

void parse_mcap_chunk(std::string_view records, std::vector<ChunkEntry>& entries, Channels* channels) {
  for (ByteReader outer(records, ""); !outer.rest().empty();) {
    const auto op = outer.read<Opcode>();
    ByteReader in(outer.take(outer.read<std::uint64_t>()), "");
    if ((op == Opcode::kSchema || op == Opcode::kChannel) && channels != nullptr)
      add_description(op, in, *channels);
    if (op != Opcode::kMessage) continue;
    const auto channel = in.read<std::uint16_t>();
    in.take(4);  // sequence number
    const auto log_time_ns = in.read<std::int64_t>();
    in.take(8);  // time of publishing
    entries.push_back({channel, log_time_ns, in.rest()});
  }
}

// `in` holds the start of the record's content, which is at `offset`.
Chunk chunk_of(ByteReader in, std::uint64_t offset, const OpenFile& file) {
  const std::size_t peeked = in.rest().size();
  in.take(16);  // first and last time
  Chunk chunk{.bytes = in.read<std::uint64_t>(), .crc = in.read<std::uint32_t>()};
  chunk.compression = compression_named(in.sized(), file.name());
  const auto stored_bytes = in.read<std::uint64_t>();
  chunk.offset = offset + peeked - in.rest().size();
  chunk.stored_bytes = std::min(stored_bytes, file.size() - chunk.offset);
  if (chunk.stored_bytes < stored_bytes) chunk.crc = 0;
  return chunk;
}

// Messages outside any chunk are read in runs, as if those were chunks.
void add_loose(std::uint16_t channel, std::uint64_t offset, std::uint64_t bytes, std::vector<Chunk>& chunks) {
  const bool continues = !chunks.empty() && chunks.back().bytes == 0 &&
                         chunks.back().stored_bytes < kLooseBytes &&
                         chunks.back().offset + chunks.back().stored_bytes == offset;
  Chunk& run = continues ? chunks.back() : chunks.emplace_back(Chunk{offset});
  run.stored_bytes += bytes;
  const auto count = std::ranges::find(run.counts, channel, [](const auto& entry) { return entry.first; });
  ++(count != run.counts.end() ? *count : run.counts.emplace_back(channel, 0)).second;
}

void read_mcap_records(ChunkList& list) {
  const OpenFile& file = *list.file;
  for (std::uint64_t offset = kMagicBytes;;) {
    const Bytes peek = file.read(offset, kPeekBytes);
    ByteReader in(peek.view, "");
    const auto op = in.read<Opcode>();
    const auto length = in.read<std::uint64_t>();
    const std::uint64_t content = offset + kPrefixBytes;
    if (op == Opcode::kChunk) list.chunks.push_back(chunk_of(in, content, file));
    if (op == Opcode::kFooter) list.is_cut_short = false;
    if (op == Opcode::kNone || op == Opcode::kFooter || length > file.size() - content) return;

    if (op == Opcode::kSchema || op == Opcode::kChannel)
      add_description(op, {file.read(content, length).view, ""}, list.channels);
    if (op == Opcode::kMessage)
      add_loose(in.read<std::uint16_t>(), offset, kPrefixBytes + length, list.chunks);
    if (op == Opcode::kIndex && !list.chunks.empty() && length >= kMcapEntryBytes)
      list.chunks.back().counts.emplace_back(in.read<std::uint16_t>(), length / kMcapEntryBytes);
    offset = content + length;
  }
}

}  // namespace

std::unique_ptr<BagFile> open_mcap(std::shared_ptr<const OpenFile> file, ChunkCache& cache) {
  ChunkList list{std::move(file), parse_mcap_chunk};
  list.channels.types_by_schema[0] = "";  // of channels that have no schema, or are not ROS's
  return open_chunks(std::move(list), read_mcap_records, cache);
}

}  // namespace anyrig::bags
