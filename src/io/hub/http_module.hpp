#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "geometry/error.hpp"
#include "io/hub/hub.hpp"

namespace anyrig {

struct HttpRequest {
  std::string address;
  std::uint64_t first_byte = 0;
  // Takes the body of a successful answer, piece by piece. Without it, only the headers are asked for.
  std::function<void(long status, std::string_view piece)> receive;
  // Called several times a second, even while nothing arrives. It may throw.
  std::function<void()> tick;
};

struct HttpAnswer {
  long status = 0;
  std::map<std::string, std::string> headers;  // names in lower case
};

// The connection failed or broke off; trying again may help.
class ConnectionError : public Error {
 public:
  using Error::Error;
};

HttpAnswer http_request(const HubAccess& access, const HttpRequest& request);

// For use in an address. Slashes stay.
std::string escape_path(std::string_view path);

}  // namespace anyrig
