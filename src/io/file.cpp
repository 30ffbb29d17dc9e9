#include "io/file.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxFileBytes = std::uintmax_t{1} << 30;

}  // namespace

std::error_code last_error() { return {errno, std::generic_category()}; }

std::string read_file(const fs::path& path) {
  const auto failure = [&](const std::string& why) {
    return Error("cannot read " + path.string() + ": " + why);
  };
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw failure(error.message());
  if (size > kMaxFileBytes) throw failure("it is larger than 1 GiB; check that it is the file you meant");

  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) throw failure(last_error().message());
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path partial = fs::path(path) += ".partial";
  std::ofstream file(partial, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();  // a full disk may show only here

  std::error_code error = file ? std::error_code() : last_error();
  if (file) fs::rename(partial, path, error);
  if (file && !error) return;
  const std::string why = error.message();
  fs::remove(partial, error);
  throw Error("cannot write " + path.string() + ": " + why + "; choose a writable folder with free space");
}

}  // namespace anyrig
