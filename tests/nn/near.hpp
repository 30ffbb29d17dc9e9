#pragma once

#include <functional>

#include <gmock/gmock.h>
#include <unistd.h>

#include "nn/error.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

// The largest difference, over the largest expected magnitude.
inline double relative_error(const Tensor& actual, const Tensor& expected) {
  EXPECT_EQ(actual.sizes(), expected.sizes());
  return ((actual.to(at::kDouble) - expected).abs().max() / expected.abs().max()).item<double>();
}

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
