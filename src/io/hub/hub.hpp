#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace anyrig {

// A Hugging Face server, and how to talk to it.
struct HubAccess {
  std::string endpoint;  // without a final slash
  std::string token;     // goes to the endpoint's own scheme, host and port, and nowhere else
  std::string ca_file, ca_folder;
  long patience_s = 30;  // for a connection that brings nothing
};

struct HubListing {
  std::string commit;  // of the main branch
  std::string licence;
  std::vector<std::string> files;
};

struct HubFile {
  std::string address;
  std::string sha256;
  std::uint64_t bytes = 0;
};

// Told the share that is done. Returning false stops the download, which can be resumed.
using DownloadProgress = std::function<bool(double share)>;

// All of it throws Error.
class Hub {
 public:
  virtual ~Hub() = default;

  virtual HubListing list(const std::string& repository) = 0;
  virtual HubFile find(const std::string& repository, const std::string& commit, const std::string& name) = 0;
  // Completes `partial`, and checks it against the checksum.
  virtual void download(const HubFile& file, const std::filesystem::path& partial,
                        const DownloadProgress& proceed) = 0;
};

// In the module libanyrig_hub.so. The caller owns the result.
extern "C" Hub* anyrig_open_hub(const HubAccess& access);

}  // namespace anyrig
