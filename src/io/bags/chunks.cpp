#include "io/bags/chunks.hpp"

#include <algorithm>
#include <set>

#include <libdeflate.h>

#include "io/byte_reader.hpp"

namespace anyrig::bags {
namespace {

using Ids = std::set<std::uint32_t>;

std::int64_t count_in(const Chunk& chunk, const Ids& channels) {
  std::int64_t count = 0;
  for (const auto& [channel, messages] : chunk.counts) count += channels.contains(channel) ? messages : 0;
  return count;
}

std::vector<ChunkEntry> entries_in(const Bytes& records, ChunkParser parse, Channels* channels) {
  std::vector<ChunkEntry> entries;
  try {
    parse(records.view, entries, channels);
  } catch (const DamagedBytes&) {
    return entries;  // up to the last whole one
  }
  return entries;
}

class ChunkCursor {
 public:
  ChunkCursor(const ChunkList& list, ChunkCache& cache, Ids channels, std::int64_t first)
      : list_(&list), cache_(&cache), channels_(std::move(channels)), skip_(first) {
    for (; position_ < list.chunks.size() && count_in(list.chunks[position_], channels_) <= skip_;
         ++position_)
      skip_ -= count_in(list.chunks[position_], channels_);
  }

  std::optional<Message> operator()() {
    if (messages_.empty()) open_next();
    if (messages_.empty()) return std::nullopt;
    Message message = std::move(messages_.front());
    messages_.pop_front();
    ++given_;
    return message;
  }

 private:
  void open_next() {
    constexpr int kGlance = 16;  // messages, for which it is not worth reading ahead
    const std::size_t ahead = given_ < kGlance ? 0 : std::clamp(Decoder::threads(), 2, 8);
    for (; coming_.size() <= ahead && position_ < list_->chunks.size(); ++position_) {
      const Chunk& chunk = list_->chunks[position_];
      if (const std::int64_t count = count_in(chunk, channels_))
        coming_.emplace_back(count, cache_->fetch(list_->file, chunk, !coming_.empty()));
    }
    if (coming_.empty()) return;
    const auto [count, unpack] = coming_.front();
    coming_.pop_front();

    const Bytes records = Bytes::all_of((*unpack)());
    for (const ChunkEntry& entry : entries_in(records, list_->parse, nullptr)) {
      if (!channels_.contains(entry.channel)) continue;
      messages_.push_back(
          {entry.log_time_ns, [bytes = Bytes{records.buffer, entry.data}](std::size_t) { return bytes; }});
    }
    messages_.resize(count);  // those that the index promised in vain are lost
    messages_.erase(messages_.begin(), messages_.begin() + std::exchange(skip_, 0));
  }

  const ChunkList* list_;
  ChunkCache* cache_;
  Ids channels_;
  std::int64_t skip_;
  std::size_t position_ = 0;
  std::int64_t given_ = 0;
  std::deque<std::pair<std::int64_t, ChunkCache::Handle>> coming_;  // with their counts
  std::deque<Message> messages_;
};

class ChunkedFile : public BagFile {
 public:
  ChunkedFile(ChunkList list, ChunkCache& cache) : list_(std::move(list)), cache_(&cache) {
    if (list_.is_cut_short && !list_.chunks.empty())
      list_.chunks.back().counts.clear();  // they may be partial
    // A channel is usually described in the first chunk that uses it, or else in an earlier one.
    Ids unknown;
    for (Chunk& chunk : list_.chunks) {
      const auto is_new = [&](const auto& count) {
        return !knows(count.first) && !unknown.contains(count.first);
      };
      if (chunk.counts.empty() || std::ranges::any_of(chunk.counts, is_new)) scan(chunk);
      for (const auto& [channel, messages] : chunk.counts) {
        if (!knows(channel)) unknown.insert(channel);
      }
    }
    for (Chunk& chunk : list_.chunks) {
      if (std::ranges::all_of(unknown, [&](std::uint32_t channel) { return knows(channel); })) break;
      scan(chunk);
    }
  }

  std::vector<Topic> topics() const override {
    std::map<std::uint32_t, std::int64_t> totals;
    for (const Chunk& chunk : list_.chunks) {
      for (const auto& [channel, messages] : chunk.counts) totals[channel] += messages;
    }
    std::vector<Topic> topics;
    for (const auto& [id, channel] : list_.channels.by_id) {
      if (knows(id))
        topics.push_back(
            {channel.topic, list_.channels.types_by_schema.at(channel.schema), channel.is_cdr, totals[id]});
    }
    return topics;
  }

  bool is_cut_short() const override { return list_.is_cut_short; }

  Cursor read(const std::string& topic, std::int64_t first) const override {
    Ids ids;
    for (const auto& [id, channel] : list_.channels.by_id) {
      if (channel.topic == topic && knows(id)) ids.insert(id);
    }
    return ChunkCursor(list_, *cache_, std::move(ids), first);
  }

 private:
  bool knows(std::uint32_t id) const {
    const auto channel = list_.channels.by_id.find(id);
    return channel != list_.channels.by_id.end() &&
           list_.channels.types_by_schema.contains(channel->second.schema);
  }

  void scan(Chunk& chunk) {
    const Bytes records = Bytes::all_of((*cache_->fetch(list_.file, chunk, false))());
    std::map<std::uint32_t, std::uint32_t> counts;
    for (const ChunkEntry& entry : entries_in(records, list_.parse, &list_.channels)) ++counts[entry.channel];
    if (chunk.counts.empty()) chunk.counts.assign(counts.begin(), counts.end());
  }

  ChunkList list_;
  ChunkCache* cache_;
};

}  // namespace

ChunkCache::Handle ChunkCache::fetch(const std::shared_ptr<const OpenFile>& file, const Chunk& chunk,
                                     bool ahead) {
  constexpr std::size_t kSpare = 3;  // for a cursor that is a little behind the others
  const auto kept = std::ranges::find(kept_, &chunk, &decltype(kept_)::value_type::first);
  if (kept != kept_.end()) return kept->second;

  const auto unpack = [file, chunk] {
    const Bytes bytes =
        decompress(chunk.compression, file->read(chunk.offset, chunk.stored_bytes), chunk.bytes);
    const bool is_intact =
        chunk.crc == 0 || libdeflate_crc32(0, bytes.view.data(), bytes.view.size()) == chunk.crc;
    return is_intact ? bytes.buffer : cv::Mat();
  };
  std::size_t spare = 0;
  for (auto entry = kept_.begin(); entry != kept_.end();)
    entry = entry->second.use_count() == 1 && ++spare > kSpare ? kept_.erase(entry) : entry + 1;
  return kept_.emplace_front(&chunk, std::make_shared<Decoder::Pixels>(decoder_->submit(unpack, ahead)))
      .second;
}

std::unique_ptr<BagFile> open_chunks(ChunkList list, void (*fill)(ChunkList&), ChunkCache& cache) {
  try {
    fill(list);
  } catch (const DamagedBytes&) {
    list.is_cut_short = true;
  }
  for (const Chunk& chunk : list.chunks)
    check_chunk_size(std::max(chunk.bytes, chunk.stored_bytes), list.file->name());
  return std::make_unique<ChunkedFile>(std::move(list), cache);
}

}  // namespace anyrig::bags
