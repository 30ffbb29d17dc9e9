#include "io/hub/hub_cache.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include <sys/file.h>

#include "geometry/error.hpp"
#include "io/file.hpp"
#include "io/module.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// The first of these variables that is set.
std::string variable(std::initializer_list<const char*> names, const std::string& usual = {}) {
  for (const char* name : names)
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  return usual;
}

bool is_on(const char* name) {
  const std::string value = lower_case(variable({name}));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path path_variable(std::initializer_list<const char*> names, const fs::path& usual) {
  const std::string path = variable(names, usual);
  return path.starts_with("~/") ? variable({"HOME"}, "~") + path.substr(1) : path;
}

fs::path home() {
  return path_variable({"HF_HOME"}, path_variable({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return letter <= ' '; });
  return text;
}

std::string token() {
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  const std::string given = variable({"HF_TOKEN"});
  const fs::path file = path_variable({"HF_TOKEN_PATH"}, home() / "token");
  return without_spaces(given.empty() && fs::exists(file) ? read_text(file) : given);
}

// Keeps other downloaders, Python's too, off the same file.
class FileLock {
 public:
  FileLock(const fs::path& path, const DownloadProgress& proceed) {
    fs::create_directories(path.parent_path());
    file_.reset(std::fopen(path.c_str(), "ae"));
    if (!file_)
      throw Error("cannot write " + path.string() + ": " + std::strerror(errno) +
                  "; set HF_HOME to another place");
    while (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      if (proceed && !proceed(0)) throw Error("interrupted while another program was downloading it");
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace

std::unique_ptr<Hub> open_hub() {
  if (is_on("HF_HUB_OFFLINE"))
    throw Error("it is not in the cache, and HF_HUB_OFFLINE is set; unset that, or give a path");
  HubAccess access{.endpoint = variable({"HF_ENDPOINT"}, "https://huggingface.co"),
                   .token = token(),
                   .ca_file = variable({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}),
                   .ca_folder = variable({"SSL_CERT_DIR"})};
  access.endpoint.erase(access.endpoint.find_last_not_of('/') + 1);
  access.patience_s =
      std::max<long>(1, parse_integer(variable({"HF_HUB_DOWNLOAD_TIMEOUT"})).value_or(access.patience_s));
  const auto open = reinterpret_cast<decltype(&anyrig_open_hub)>(
      load_from_module("libanyrig_hub.so", "anyrig_open_hub", "downloads need their module",
                       "build with libcurl and OpenSSL, or give a path"));
  return std::unique_ptr<Hub>(open(access));
}

HubCache::HubCache(std::string repository) : repository_(std::move(repository)) {
  std::string name = "models--" + repository_;
  folder_ = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home() / "hub") /
            name.replace(name.find('/'), 1, "--");
}

std::optional<fs::path> HubCache::snapshot() const {
  if (!fs::exists(folder_ / "refs/main")) return std::nullopt;
  const fs::path files = folder_ / "snapshots" / without_spaces(read_text(folder_ / "refs/main"));
  return fs::is_directory(files) ? std::optional(files) : std::nullopt;
}

fs::path HubCache::fetch(Hub& hub, const std::string& commit, const std::string& name,
                         const DownloadProgress& proceed) const {
  if (const fs::path inner = name; inner.is_absolute() || std::ranges::count(inner, "..") > 0)
    throw Error("the file name " + name + " leads out of its repository");
  const HubFile file = hub.find(repository_, commit, name);
  const FileLock lock(folder_.parent_path() / ".locks" / folder_.filename() / (file.sha256 + ".lock"),
                      proceed);
  const fs::path blob = folder_ / "blobs" / file.sha256;
  fs::path link = folder_ / "snapshots" / commit / name;
  for (const fs::path& folder : {blob.parent_path(), link.parent_path(), folder_ / "refs"})
    fs::create_directories(folder);
  if (!fs::exists(link)) {
    if (!fs::exists(blob)) {
      const fs::path partial = blob.string() + ".incomplete";
      hub.download(file, partial, proceed);
      fs::rename(partial, blob);
    }
    fs::remove(link);  // it may point to a blob that is gone
    std::error_code no_links;
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link, no_links);
    if (no_links) fs::rename(blob, link);
  }
  write_file(folder_ / "refs/main", commit);
  return link;
}

}  // namespace anyrig
