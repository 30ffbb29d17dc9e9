#pragma once

#include <optional>
#include <string>

namespace anyrig {

// For a run. What is left empty is the model's own.
struct StreamRigSettings {
  std::optional<std::string> front_end;  // for a checkpoint that holds only a back end
  std::optional<int> block;
  bool long_history = false;

  bool operator==(const StreamRigSettings&) const = default;
};

}  // namespace anyrig
