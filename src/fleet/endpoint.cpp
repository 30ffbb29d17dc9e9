#include "fleet/endpoint.hpp"

#include <arpa/inet.h>

#include "geometry/error.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace anyrig::fleet {
namespace {

// No name counts, for it could resolve to anything.
bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

void check_pem(const std::filesystem::path& path, const std::string& label) {
  if (read_file(path).find(label + "-----") != std::string::npos) return;
  throw Error(path.string() + " holds no " + lower_case(label) +
              " in PEM format; --tls takes the authority's certificate, then your own, then its key");
}

}  // namespace

Endpoint::Endpoint(const std::string& text, std::optional<Tls> tls) : tls_(std::move(tls)) {
  const std::string protocol = tls_ ? "tls/" : "tcp/";
  const bool names_protocol = text.starts_with("tcp/") || text.starts_with("tls/");
  if (names_protocol && !text.starts_with(protocol))
    throw Error(text + (tls_ ? " is plain TCP; drop its tcp/, or --tls" : " needs --tls CA CERT KEY"));
  const std::string address = names_protocol ? text.substr(protocol.size()) : text;

  // Zenoh would read settings from what follows a ? or #.
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]";
  const std::size_t colon = address.rfind(':');
  std::string host = lower_case(address.substr(0, colon));
  const std::int64_t port =
      colon == std::string::npos ? 0 : parse_integer(address.substr(colon + 1)).value_or(0);
  if (host.empty() || host.find_first_not_of(kAllowed) != std::string::npos || port < 1 || port > 65535)
    throw Error("\"" + text + "\" is not an endpoint; write HOST:PORT, such as " + kDefault);

  if (tls_) {
    check_pem(tls_->authority, "CERTIFICATE");
    check_pem(tls_->certificate, "CERTIFICATE");
    check_pem(tls_->key, "PRIVATE KEY");
  } else if (host == "localhost") {
    host = "127.0.0.1";
  } else if (!is_loopback(host)) {
    throw Error(text +
                " is not on loopback, so it needs TLS with client certificates; add --tls CA CERT KEY, made "
                "as docs/fleet.md shows");
  }
  locator_ = protocol + host + ":" + std::to_string(port);
}

}  // namespace anyrig::fleet
