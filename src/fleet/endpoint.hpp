#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace anyrig::fleet {

// PEM files. Each side shows its certificate, and checks the other's against the authority.
struct Tls {
  std::filesystem::path authority;
  std::filesystem::path certificate;
  std::filesystem::path key;
};

// An address that may be used: on loopback, or else with TLS.
class Endpoint {
 public:
  static constexpr const char* kDefault = "127.0.0.1:7447";

  // HOST:PORT, perhaps after Zenoh's "tcp/" or "tls/". Throws Error, and touches no network.
  explicit Endpoint(const std::string& text, std::optional<Tls> tls = {});

  const std::string& locator() const { return locator_; }  // as Zenoh writes it
  const std::optional<Tls>& tls() const { return tls_; }

 private:
  std::string locator_;
  std::optional<Tls> tls_;
};

}  // namespace anyrig::fleet
