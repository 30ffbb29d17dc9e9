#pragma once

#include "io/hub/hub.hpp"

namespace anyrig {

struct ModelNotices {
  std::function<void(const std::string& line)> say;  // where the weights come from, and their licence
  DownloadProgress proceed;
};

// Finds the file of weights that a user means, and downloads it unless it is in Hugging Face's cache. `name`
// is a file, a folder that holds one, a short name such as da3-small, OWNER/NAME, or OWNER/NAME/FILE.
// Does not need LibTorch. Throws Error.
std::filesystem::path resolve_model(const std::string& name, const ModelNotices& notices = {});

}  // namespace anyrig
