#pragma once

#include <optional>
#include <string>

namespace anyrig {

// Which networks a run uses, and for what.
struct NetworkOptions {
  std::string odometry = "sparse";  // or window, or streamrig
  std::optional<std::string> model;
};

}  // namespace anyrig
