#include "view/open_sink.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "geometry/error.hpp"
#include "io/module.hpp"
#include "io/text.hpp"
#include "pipeline/output_folder.hpp"

namespace anyrig {
namespace {

bool is_listening(std::uint16_t port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connection < 0) return false;
  const bool connected =
      connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(connection);
  return connected;
}

std::string viewer_address(const std::string& target) {
  constexpr int kUsualPort = 9876;
  const std::int64_t port = target.empty() ? kUsualPort : parse_integer(target).value_or(0);
  if (port < 1 || port > 65535)
    throw Error("--view takes a file ending in .rrd, a port, or nothing, not " + target);
  const std::string number = std::to_string(port);
  // Rerun would keep the whole run in memory for a viewer that never comes.
  if (!is_listening(port)) {
    throw Error("no viewer is listening on port " + number + "; start `rerun --bind 127.0.0.1 --port " +
                number + "` first, or write a file with --view FILE.rrd");
  }
  return "rerun+http://127.0.0.1:" + number + "/proxy";
}

std::string prepare_file(const std::filesystem::path& path, bool overwrite) {
  if (std::error_code unreadable; !overwrite && std::filesystem::exists(path, unreadable))
    throw Error(path.string() + " exists already; choose another name, or add --overwrite to replace it");
  if (path.has_parent_path()) create_folder(path.parent_path());
  return path.string();
}

}  // namespace

std::unique_ptr<ViewSink> open_sink(const std::string& target, bool overwrite) {
  const auto open = reinterpret_cast<decltype(&anyrig_open_rerun)>(
      load_from_module("libanyrig_rerun.so", "anyrig_open_rerun", "--view needs the Rerun module",
                       "build it with `make view`"));
  return std::unique_ptr<ViewSink>(
      open(target.ends_with(".rrd") ? prepare_file(target, overwrite) : viewer_address(target)));
}

}  // namespace anyrig
