#pragma once

#include <stdexcept>

namespace anyrig {

// Bad input. The message names the file, the field and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace anyrig
