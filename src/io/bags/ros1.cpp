// ROS 1's bag format 2.0. A record is a header of `name=value` fields and some data, each with its length.

#include "io/bags/chunks.hpp"
#include "io/byte_reader.hpp"

namespace anyrig::bags {
namespace {

constexpr std::string_view kFirstLine = "#ROSBAG V2.0\n";
constexpr std::uint32_t kMaxHeaderBytes = 1 << 16;
constexpr std::uint32_t kIndexEntryBytes = 12;

enum class Op : std::uint8_t {
  kNone = 0,
  kMessage = 2,
  kBagHeader = 3,
  kIndex = 4,
  kChunk = 5,
  kChunkInfo = 6,
  kConnection = 7
};

struct Fields {
  std::string_view bytes;

  // Empty if there is no such field.
  std::string_view text(std::string_view name) const {
    for (ByteReader in(bytes, ""); !in.rest().empty();) {
      const std::string_view field = in.sized();
      if (field.starts_with(name) && field.substr(name.size()).starts_with('='))
        return field.substr(name.size() + 1);
    }
    return {};
  }

  template <class Number>
  Number number(std::string_view name) const {
    return ByteReader(text(name), "").read<Number>();
  }
};

void add_connection(const Fields& header, const Fields& data, Channels& channels) {
  const auto id = header.number<std::uint32_t>("conn");
  channels.by_id[id] = {std::string(header.text("topic")), id};
  channels.types_by_schema[id] = data.text("type");
}

void parse_ros1_chunk(std::string_view records, std::vector<ChunkEntry>& entries, Channels* channels) {
  for (ByteReader in(records, ""); !in.rest().empty();) {
    const Fields header{in.sized()};
    const std::string_view data = in.sized();
    const auto op = header.number<Op>("op");
    if (op == Op::kConnection && channels != nullptr) add_connection(header, {data}, *channels);
    if (op != Op::kMessage) continue;
    const auto [seconds, nanoseconds] = header.number<std::array<std::uint32_t, 2>>("time");
    entries.push_back(
        {header.number<std::uint32_t>("conn"), std::int64_t{seconds} * 1'000'000'000 + nanoseconds, data});
  }
}

// A record of the file, whose data has not been read.
struct Outline {
  Bytes header;
  Op op{};
  std::uint64_t data_offset = 0;
  std::uint64_t data_bytes = 0;
};

std::optional<Outline> outline_at(const OpenFile& file, std::uint64_t offset) {
  try {
    const auto header_bytes = ByteReader(file.read(offset, 4).view, "").read<std::uint32_t>();
    if (header_bytes > kMaxHeaderBytes) return std::nullopt;
    const Bytes bytes = file.read(offset + 4, header_bytes + 4);
    ByteReader in(bytes.view, "");
    const Fields header{in.take(header_bytes)};
    return Outline{{bytes.buffer, header.bytes},
                   header.number<Op>("op"),
                   offset + 8 + header_bytes,
                   in.read<std::uint32_t>()};
  } catch (const DamagedBytes&) {
    return std::nullopt;
  }
}

// A chunk's lengths are filled in when it is closed, so the last one of a crashed recorder has zeros.
Chunk chunk_of(Outline& record, const OpenFile& file) {
  const Fields header{record.header.view};
  const std::uint64_t left = file.size() - record.data_offset;
  const bool is_open = record.data_bytes == 0;
  if (is_open) record.data_bytes = left;
  return {record.data_offset, std::min(record.data_bytes, left),
          is_open ? kMaxChunkBytes : header.number<std::uint32_t>("size"),
          compression_named(header.text("compression"), file.name())};
}

void read_ros1_records(ChunkList& list) {
  const OpenFile& file = *list.file;
  std::uint64_t offset = kFirstLine.size();
  Op last{};
  for (std::optional<Outline> record; (record = outline_at(file, offset)); last = record->op) {
    const Fields header{record->header.view};
    if (record->op == Op::kChunk) list.chunks.push_back(chunk_of(*record, file));
    offset = record->data_offset + record->data_bytes;
    if (offset > file.size()) return;
    if (record->op == Op::kBagHeader && !header.text("encryptor").empty() &&
        header.text("encryptor") != "rosbag/NoEncryptor")
      throw Error(file.name() + " is encrypted; run `rosbag decrypt` on it");
    if (record->op == Op::kIndex && !list.chunks.empty())
      list.chunks.back().counts.emplace_back(header.number<std::uint32_t>("conn"),
                                             record->data_bytes / kIndexEntryBytes);
    if (record->op == Op::kConnection)
      add_connection(header, {file.read(record->data_offset, record->data_bytes).view}, list.channels);
  }
  list.is_cut_short = offset != file.size() || last != Op::kChunkInfo;
}

}  // namespace

std::unique_ptr<BagFile> open_ros1(std::shared_ptr<const OpenFile> file, ChunkCache& cache) {
  if (file->read(0, kFirstLine.size()).view != kFirstLine)
    throw Error(file->name() + " is not of bag format 2.0; run `rosbag fix` on it");
  return open_chunks({std::move(file), parse_ros1_chunk}, read_ros1_records, cache);
}

}  // namespace anyrig::bags
