// The only file that knows Zenoh. A message is a query, and its answer is the reply.

#include <iomanip>
#include <sstream>
#include <thread>

#include <zenoh.h>

#include "fleet/link.hpp"
#include "fleet/tape.hpp"
#include "geometry/error.hpp"

namespace anyrig::fleet {
namespace {

constexpr const char* kKey = "anyrig/fleet";
constexpr std::size_t kMaxWaiting = 16;  // messages; Zenoh holds back the senders of more

// Drops a Zenoh object, unless it has been moved from.
template <typename T>
struct Owned {
  Owned() { z_internal_null(&value); }
  ~Owned() { z_drop(z_move(value)); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  T value;
};

// Zenoh's errors end in the places in its source that they came through.
std::string last_error() {
  z_view_string_t view;
  zc_get_last_error(&view);
  const std::string text(z_string_data(z_loan(view)), z_string_len(z_loan(view)));
  return text.substr(0, text.find(" at /"));
}

std::string json_text(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

void configure(z_owned_config_t& config, const Endpoint& endpoint, Link::Role role) {
  z_config_default(&config);
  const auto set = [&](const std::string& key, const std::string& json) {
    if (zc_config_insert_json5(z_loan_mut(config), key.c_str(), json.c_str()) != Z_OK)
      throw Error("Zenoh refuses " + json + " for " + key + ": " + last_error());
  };
  const bool listens = role == Link::Role::kListen;
  const std::string endpoints = "[" + json_text(endpoint.locator()) + "]";
  set("mode", listens ? "'peer'" : "'client'");
  set("listen/endpoints", listens ? endpoints : "[]");
  set("connect/endpoints", listens ? "[]" : endpoints);
  // Nothing is looked for, and no other address is learnt.
  set("scouting/multicast/enabled", "false");
  set("scouting/gossip/enabled", "false");
  set("open/return_conditions/connect_scouted", "false");
  set("transport/shared_memory/enabled", "false");
  set("transport/unicast/open_timeout", "3000");
  // A message that is somewhat too long still arrives, so that its sender can be told why it is refused.
  set("transport/link/rx/max_message_size", std::to_string(2 * kMaxMessageBytes));
  if (!endpoint.tls()) return;
  const std::string tls = "transport/link/tls/";
  const std::string side = tls + (listens ? "listen_" : "connect_");
  set(tls + "enable_mtls", "true");
  set(tls + "close_link_on_expiration", "true");
  set(tls + "root_ca_certificate", json_text(endpoint.tls()->authority));
  set(side + "certificate", json_text(endpoint.tls()->certificate));
  set(side + "private_key", json_text(endpoint.tls()->key));
}

std::string copy_of(const z_loaned_bytes_t* bytes) {
  if (bytes == nullptr) return {};
  std::string copy(z_bytes_len(bytes), '\0');
  z_bytes_reader_t reader = z_bytes_get_reader(bytes);
  z_bytes_reader_read(&reader, reinterpret_cast<std::uint8_t*>(copy.data()), copy.size());
  return copy;
}

z_moved_bytes_t* fill(Owned<z_owned_bytes_t>& bytes, const std::string& content) {
  z_bytes_copy_from_buf(&bytes.value, reinterpret_cast<const std::uint8_t*>(content.data()), content.size());
  return z_move(bytes.value);
}

class ZenohLink : public Link {
 public:
  ZenohLink(const Endpoint& endpoint, Role role) {
    z_view_keyexpr_from_str(&key_, kKey);
    Owned<z_owned_config_t> config;
    configure(config.value, endpoint, role);
    if (z_open(&session_.value, z_move(config.value), nullptr) == Z_OK) return;
    if (role == Role::kListen) {
      throw Error("cannot listen on " + endpoint.locator() + ": " + last_error() +
                  "; choose another with --listen, or use --router if a Zenoh router is there");
    }
    throw Error("cannot connect to " + endpoint.locator() + "; check that something listens there, " +
                (endpoint.tls() ? "that one authority signed both certificates, and that the other side's "
                                  "names that host"
                                : "and whether it needs --tls"));
  }

  // This closes the queue, which ends the thread.
  ~ZenohLink() override { z_drop(z_move(queryable_.value)); }

  std::optional<std::string> ask(const std::string& message, std::chrono::milliseconds timeout,
                                 const std::stop_token& stop) override {
    Owned<z_owned_fifo_handler_reply_t> replies;
    z_owned_closure_reply_t callback;
    z_fifo_channel_reply_new(&callback, &replies.value, kMaxWaiting);
    Owned<z_owned_bytes_t> payload;
    z_get_options_t options;
    z_get_options_default(&options);
    options.payload = fill(payload, message);
    options.timeout_ms = timeout.count();
    options.consolidation = z_query_consolidation_none();
    if (z_get(z_loan(session_.value), z_loan(key_), "", z_move(callback), &options) != Z_OK)
      return std::nullopt;
    Owned<z_owned_reply_t> reply;
    while (z_try_recv(z_loan(replies.value), &reply.value) == Z_CHANNEL_NODATA && !stop.stop_requested())
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (!z_internal_check(reply.value) || !z_reply_is_ok(z_loan(reply.value))) return std::nullopt;
    return copy_of(z_sample_payload(z_reply_ok(z_loan(reply.value))));
  }

  void answer(std::function<std::string(std::string)> respond) override {
    z_owned_closure_query_t callback;
    z_fifo_channel_query_new(&callback, &queries_.value, kMaxWaiting);
    if (z_declare_queryable(z_loan(session_.value), &queryable_.value, z_loan(key_), z_move(callback),
                            nullptr) != Z_OK)
      throw Error(std::string("Zenoh refuses to serve ") + kKey + ": " + last_error());
    thread_ = std::jthread([this, respond = std::move(respond)] {
      for (;;) {
        Owned<z_owned_query_t> query;
        if (z_recv(z_loan(queries_.value), &query.value) != Z_OK) return;
        Owned<z_owned_bytes_t> payload;
        const std::string response = respond(copy_of(z_query_payload(z_loan(query.value))));
        z_query_reply(z_loan(query.value), z_loan(key_), fill(payload, response), nullptr);
      }
    });
  }

 private:
  z_view_keyexpr_t key_;
  Owned<z_owned_session_t> session_;
  Owned<z_owned_fifo_handler_query_t> queries_;
  Owned<z_owned_queryable_t> queryable_;
  std::jthread thread_;
};

}  // namespace

Link* anyrig_open_zenoh(const Endpoint& endpoint, Link::Role role) { return new ZenohLink(endpoint, role); }

}  // namespace anyrig::fleet
