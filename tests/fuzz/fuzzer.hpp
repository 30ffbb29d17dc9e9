#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <unistd.h>

// Joins one parser to libFuzzer. A crash, a hang, a vast allocation or an exception that escapes is a
// finding.
namespace anyrig::fuzz {

void parse(std::string_view bytes);
// Inputs to start from, besides those of samples.py.
std::vector<std::string> samples();

inline std::filesystem::path write(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

// An empty folder for one input.
struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("anyrig-fuzz-" + std::to_string(getpid()));
};

// An input of several parts has this between them, so that a mutation of one leaves the others whole.
constexpr std::string_view kSeparator = "<|part|>";

inline std::vector<std::string_view> parts_of(std::string_view bytes) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = bytes.find(kSeparator)) != std::string_view::npos;
       bytes.remove_prefix(end + kSeparator.size()))
    parts.push_back(bytes.substr(0, end));
  parts.push_back(bytes);
  return parts;
}

inline std::string joined(const std::vector<std::string>& parts) {
  std::string bytes;
  for (const std::string& part : parts) bytes.append(kSeparator).append(part);
  return bytes.substr(kSeparator.size());
}

}  // namespace anyrig::fuzz

// NOLINTBEGIN(readability-identifier-naming, misc-definitions-in-headers): each program has one source
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  for (int number = 0; const std::string& sample : anyrig::fuzz::samples())
    anyrig::fuzz::write(std::filesystem::path((*argv)[1]) / ("sample-" + std::to_string(number++)), sample);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  anyrig::fuzz::parse({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, misc-definitions-in-headers)
