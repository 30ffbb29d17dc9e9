#pragma once

#include <optional>
#include <string>

#include "learned/model_store.hpp"
#include "learned/networks.hpp"
#include "learned/streamrig/settings.hpp"

namespace anyrig {

// Which networks a run uses, and for what.
struct NetworkOptions {
  std::string odometry = "sparse";  // or window, or streamrig
  std::optional<std::string> model;
  std::optional<std::string> place_model;
  std::string device = "auto", precision = "auto";  // as in NetworkChoice
  ModelNotices notices;
  StreamRigSettings streamrig;

  // Finds or downloads a model's weights. Throws Error.
  NetworkChoice choose(const std::string& name) const {
    return {resolve_model(name, notices), device, precision};
  }
};

}  // namespace anyrig
