#include "io/bags/storage.hpp"

#include <fstream>
#include <functional>
#include <span>

#include <bzlib.h>
#include <fcntl.h>
#include <lz4frame.h>
#include <unistd.h>
#include <zstd.h>

#include "geometry/error.hpp"
#include "io/file.hpp"

namespace anyrig::bags {
namespace {

namespace fs = std::filesystem;

// Takes what it can off the front of the input, and says how much output it made. Empty for damage.
using Step = std::function<std::optional<std::size_t>(std::string_view& input, std::span<char> output)>;

Step zstd_stream() {
  const std::shared_ptr<ZSTD_DCtx> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return [state](std::string_view& input, std::span<char> output) {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const bool failed = ZSTD_isError(ZSTD_decompressStream(state.get(), &out, &in)) != 0;
    input.remove_prefix(in.pos);
    return failed ? std::nullopt : std::optional(out.pos);
  };
}

Step lz4_stream() {
  LZ4F_dctx* created = nullptr;
  LZ4F_createDecompressionContext(&created, LZ4F_VERSION);
  const std::shared_ptr<LZ4F_dctx> state(created, LZ4F_freeDecompressionContext);
  return [state](std::string_view& input, std::span<char> output) {
    std::size_t taken = input.size();
    std::size_t made = output.size();
    const bool failed =
        LZ4F_isError(LZ4F_decompress(state.get(), output.data(), &made, input.data(), &taken, nullptr)) != 0;
    input.remove_prefix(taken);
    return failed ? std::nullopt : std::optional(made);
  };
}

Step bzip2_stream() {
  const std::shared_ptr<bz_stream> state(new bz_stream{}, [](bz_stream* stream) {
    BZ2_bzDecompressEnd(stream);
    delete stream;
  });
  BZ2_bzDecompressInit(state.get(), 0, 0);
  return [state, status = BZ_OK](std::string_view& input, std::span<char> output) mutable {
    state->next_in = const_cast<char*>(input.data());
    state->avail_in = input.size();
    state->next_out = output.data();
    state->avail_out = output.size();
    if (status == BZ_OK) status = BZ2_bzDecompress(state.get());
    input.remove_prefix(input.size() - state->avail_in);
    return status < 0 ? std::nullopt : std::optional<std::size_t>(output.size() - state->avail_out);
  };
}

void unpack(const OpenFile& packed, const fs::path& path) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  const std::string folder = path.parent_path().string();
  const auto no_room = [&] {
    return Error(packed.name() + " is compressed as a whole, and " + folder +
                 " has no room to unpack it; set TMPDIR to a folder that has");
  };
  std::uintmax_t room = fs::space(folder).available / 2;  // others need the disk too
  std::ofstream file(path, std::ios::binary);
  std::string block(kBlockBytes, '\0');
  const Step step = zstd_stream();
  for (std::uint64_t offset = 0; offset < packed.size(); offset += kBlockBytes) {
    Bytes input = packed.read(offset, kBlockBytes);
    for (std::optional<std::size_t> made = kBlockBytes; !input.view.empty() || made == kBlockBytes;) {
      made = step(input.view, block);
      if (!made) throw Error(packed.name() + " is damaged: zstd cannot unpack it; copy the file again");
      if (*made > room || !file.write(block.data(), static_cast<std::streamsize>(*made))) throw no_room();
      room -= *made;
    }
  }
  if (!file.flush()) throw no_room();
}

}  // namespace

OpenFile::OpenFile(const fs::path& path, std::string name)
    : name_(std::move(name)), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Error("cannot read " + name_ + ": " + last_error().message());
  size_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
}

OpenFile::~OpenFile() { close(descriptor_); }

Bytes OpenFile::read(std::uint64_t offset, std::uint64_t count) const {
  count = std::min(count, size_ - std::min(offset, size_));
  if (count == 0) return {};
  check_chunk_size(count, name_);
  cv::Mat row(1, static_cast<int>(count), CV_8U);
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got = pread(descriptor_, row.data + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR))
      throw Error("cannot read " + name_ + ": " + (got == 0 ? "it has shrunk" : last_error().message()));
    done += std::max<ssize_t>(got, 0);
  }
  return Bytes::all_of(row);
}

void check_chunk_size(std::uint64_t bytes, const std::string& file) {
  if (bytes <= kMaxChunkBytes) return;
  throw Error(file + " has a chunk or message of " + std::to_string(bytes >> 20) +
              " MiB, and the limit is 512 MiB; if it is not damaged, write it again with smaller chunks");
}

Compression compression_named(std::string_view name, const std::string& file) {
  if (name.empty() || name == "none") return Compression::kNone;
  if (name == "lz4") return Compression::kLz4;
  if (name == "bz2") return Compression::kBzip2;
  if (name == "zstd") return Compression::kZstd;
  throw Error(file + " has a chunk in an unknown compression; write it again with lz4, bz2, zstd or none");
}

// The buffer grows with what really comes out, whatever size the file claims.
Bytes decompress(Compression compression, const Bytes& input, std::uint64_t limit) {
  if (compression == Compression::kNone) return input;
  const Step step = compression == Compression::kLz4     ? lz4_stream()
                    : compression == Compression::kBzip2 ? bzip2_stream()
                                                         : zstd_stream();
  limit = std::clamp<std::uint64_t>(limit, 1, kMaxChunkBytes);
  std::string_view rest = input.view;
  cv::Mat row(1, static_cast<int>(std::min<std::uint64_t>(limit, 8 * rest.size() + 4096)), CV_8U);
  std::size_t filled = 0;
  for (bool is_moving = true; is_moving;) {
    if (filled == row.total() && filled < limit) {
      cv::Mat longer(1, static_cast<int>(std::min<std::uint64_t>(limit, 4 * filled)), CV_8U);
      std::copy_n(row.data, filled, longer.data);
      row = longer;
    }
    const std::size_t waiting = rest.size();
    const std::optional<std::size_t> made = step(rest, {row.ptr<char>() + filled, row.total() - filled});
    if (!made) return {};
    filled += *made;
    is_moving = *made > 0 || rest.size() < waiting;
  }
  return filled > 0 ? Bytes::all_of(row.colRange(0, static_cast<int>(filled))) : Bytes();
}

UnpackedFile::UnpackedFile(const OpenFile& packed) {
  std::string name = (fs::temp_directory_path() / "anyrig-XXXXXX").string();
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) {
    throw Error("cannot unpack " + packed.name() + " into " + name + ": " + last_error().message() +
                "; set TMPDIR to a writable folder");
  }
  close(descriptor);
  path_ = name;
  try {
    unpack(packed, path_);
  } catch (...) {
    unlink(path_.c_str());
    throw;
  }
}

UnpackedFile::~UnpackedFile() { unlink(path_.c_str()); }

}  // namespace anyrig::bags
