#pragma once

#include <memory>
#include <optional>

#include "io/hub/hub.hpp"

namespace anyrig {

// Loads the module, and sets it up from the environment variables that other Hugging Face clients honour.
// Throws Error if they forbid downloads.
std::unique_ptr<Hub> open_hub();

// A repository's folder in the cache that Hugging Face's clients share.
class HubCache {
 public:
  // `repository` is OWNER/NAME.
  explicit HubCache(std::string repository);

  // The files of its main branch that were fetched before, if any.
  std::optional<std::filesystem::path> snapshot() const;

  // Downloads a file of that commit unless it is here, and returns its path.
  std::filesystem::path fetch(Hub& hub, const std::string& commit, const std::string& name,
                              const DownloadProgress& proceed) const;

 private:
  std::string repository_;
  std::filesystem::path folder_;
};

}  // namespace anyrig
