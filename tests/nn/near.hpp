#pragma once

#include <functional>

#include <gmock/gmock.h>
#include <unistd.h>

#include "nn/error.hpp"
#include "nn/samples.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// The message of the Error that `work` throws, or nothing.
inline std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

struct TemporaryFile {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("anyrig-nn-test-" + std::to_string(getpid()));

  ~TemporaryFile() { std::filesystem::remove(path); }
};

}  // namespace anyrig::nn
