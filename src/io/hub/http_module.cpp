#include "io/hub/http_module.hpp"

#include <algorithm>
#include <memory>

#include <curl/curl.h>

namespace anyrig {
namespace {

// Scheme, host and port.
std::string origin_of(const std::string& address) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, address.c_str(), 0) != CURLUE_OK)
    throw Error(address + " is not an address; check HF_ENDPOINT");
  std::string origin;
  for (const auto& [part, before] :
       {std::pair(CURLUPART_SCHEME, ""), {CURLUPART_HOST, "://"}, {CURLUPART_PORT, ":"}}) {
    char* text = nullptr;
    if (curl_url_get(url.get(), part, &text, CURLU_DEFAULT_PORT) == CURLUE_OK)
      origin += before + std::string(text);
    curl_free(text);
  }
  return origin;
}

// One request and its answer. Redirections are left to the caller, who decides where the token may go.
class Exchange {
 public:
  Exchange(const HubAccess& access, const HttpRequest& request, const std::string& address)
      : request_(request), origin_(origin_of(address)) {
    set(CURLOPT_URL, address.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "anyrig");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_NOBODY, request.receive ? 0L : 1L);
    set(CURLOPT_CONNECTTIMEOUT, access.patience_s);
    set(CURLOPT_LOW_SPEED_TIME, access.patience_s);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    if (request.first_byte > 0) set(CURLOPT_RANGE, (std::to_string(request.first_byte) + '-').c_str());
    if (!access.ca_file.empty()) set(CURLOPT_CAINFO, access.ca_file.c_str());
    if (!access.ca_folder.empty()) set(CURLOPT_CAPATH, access.ca_folder.c_str());
    if (!access.token.empty() && origin_ == origin_of(access.endpoint)) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, access.token.c_str());
    }
    set(CURLOPT_WRITEFUNCTION, &on_body);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, &on_tick);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
  }

  HttpAnswer perform() {
    const CURLcode result = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (result != CURLE_OK) throw ConnectionError(origin_ + ": " + curl_easy_strerror(result));
    HttpAnswer answer{status()};
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      std::string name = header->name;
      std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
      answer.headers[name] = header->value;
    }
    return answer;
  }

  std::optional<std::string> redirection() const {
    const char* address = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &address);
    return address != nullptr ? std::optional<std::string>(address) : std::nullopt;
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  long status() const {
    long code = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  // No exception may pass through curl.
  bool succeeds(const std::function<void()>& callback) {
    try {
      if (callback && !failure_) callback();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  static std::size_t on_body(char* bytes, std::size_t /*one*/, std::size_t count, Exchange* self) {
    const long status = self->status();
    return status / 100 != 2 || self->succeeds([&] { self->request_.receive(status, {bytes, count}); })
               ? count
               : 0;
  }

  static int on_tick(Exchange* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return self->succeeds(self->request_.tick) ? 0 : 1;
  }

  const HttpRequest& request_;
  std::string origin_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::exception_ptr failure_;
};

}  // namespace

HttpAnswer http_request(const HubAccess& access, const HttpRequest& request) {
  constexpr int kMostRedirections = 10;
  std::string address = request.address;
  for (int i = 0; i < kMostRedirections; ++i) {
    Exchange exchange(access, request, address);
    HttpAnswer answer = exchange.perform();
    const std::optional<std::string> next = exchange.redirection();
    // The hub describes a large file in the answer that points to its storage.
    if (!next || (!request.receive && answer.headers.contains("x-linked-etag"))) return answer;
    address = *next;
  }
  throw Error(origin_of(request.address) + " redirects without end; check HF_ENDPOINT");
}

std::string escape_path(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789ABCDEF", kPlain = "/-._~";
  std::string escaped;
  for (const unsigned char letter : path) {
    if (std::isalnum(letter) != 0 || kPlain.find(static_cast<char>(letter)) != std::string_view::npos)
      escaped += static_cast<char>(letter);
    else
      escaped += {'%', kDigits[letter / 16], kDigits[letter % 16]};
  }
  return escaped;
}

}  // namespace anyrig
