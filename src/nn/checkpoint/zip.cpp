#include "nn/checkpoint/zip.hpp"

#include "nn/checkpoint/mapped_file.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

constexpr std::string_view kFileMark = "PK\3\4", kEntryMark = "PK\1\2", kEndMark = "PK\5\6",
                           kWideLocatorMark = "PK\6\7", kWideEndMark = "PK\6\6";
constexpr std::uint64_t kSeeWideField = 0xffffffff;

// Stands after the mark of the record at this offset.
ByteReader record(std::string_view archive, std::uint64_t offset, std::string_view mark) {
  ByteReader bytes(archive);
  bytes.take(offset);
  if (bytes.take(4) != mark) throw Error("its ZIP directory is damaged");
  return bytes;
}

std::string_view directory_of(std::string_view archive) {
  constexpr std::size_t kLocatorBytes = 20, kLongestEnd = 22 + 65535;
  const std::size_t tail = archive.size() - std::min(archive.size(), kLongestEnd);
  const std::size_t found = archive.substr(tail).rfind(kEndMark), end = tail + found;
  if (found == std::string_view::npos) throw Error("it is cut short");
  const bool wide = end >= kLocatorBytes && archive.substr(end - kLocatorBytes).starts_with(kWideLocatorMark);
  ByteReader fields = wide ? record(archive, ByteReader(archive.substr(end - 12)).number(8), kWideEndMark)
                           : record(archive, end, kEndMark);
  fields.take(wide ? 36 : 8);
  const std::uint64_t size = fields.number(wide ? 8 : 4);
  ByteReader whole(archive);
  whole.take(fields.number(wide ? 8 : 4));
  return whole.take(size);
}

// The extra field that holds the numbers too large for their usual places.
ByteReader wide_fields(ByteReader extras) {
  while (extras.rest().size() >= 4) {
    const std::uint64_t kind = extras.number(2);
    const std::string_view field = extras.take(extras.number(2));
    if (kind == 1) return ByteReader(field);
  }
  return ByteReader({});
}

std::string_view contents(std::string_view archive, std::uint64_t offset, std::uint64_t size) {
  ByteReader file = record(archive, offset, kFileMark);
  file.take(22);
  const std::uint64_t name_length = file.number(2);
  file.take(name_length + file.number(2));
  return file.take(size);
}

}  // namespace

std::map<std::string_view, std::string_view> list_zip(std::string_view archive) {
  std::map<std::string_view, std::string_view> files;
  std::uint64_t total = 0;
  for (ByteReader entry(directory_of(archive)); !entry.rest().empty();) {
    entry = record(entry.rest(), 0, kEntryMark);
    entry.take(6);
    if (entry.number(2) != 0) throw Error("it is a compressed ZIP archive, which PyTorch does not write");
    entry.take(8);
    std::uint64_t packed_size = entry.number(4), size = entry.number(4);
    const std::uint64_t name_length = entry.number(2), extra_length = entry.number(2),
                        comment_length = entry.number(2);
    entry.take(8);
    std::uint64_t offset = entry.number(4);
    const std::string_view name = entry.take(name_length);
    ByteReader wide = wide_fields(ByteReader(entry.take(extra_length)));
    entry.take(comment_length);
    for (std::uint64_t* number : {&size, &packed_size, &offset})
      if (*number == kSeeWideField) *number = wide.number(8);
    files[name] = contents(archive, offset, size);
    total += size;
    if (total > archive.size()) throw Error("the files in it overlap");
  }
  return files;
}

}  // namespace anyrig::nn
