#pragma once

#include <stdexcept>

namespace anyrig::nn {

// Bad input. The message names the file, the tensor and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace anyrig::nn
