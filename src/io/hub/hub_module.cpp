#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>

#include <nlohmann/json.hpp>
#include <openssl/evp.h>

#include "io/hub/http_module.hpp"

namespace anyrig {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

// These become file names, so nothing else is taken from the server.
bool is_hash(const std::string& text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of(kHexDigits) == std::string::npos;
}

std::string sha256_of(const std::filesystem::path& path) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(1 << 20);
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    EVP_DigestUpdate(hash.get(), piece.data(), file.gcount());
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  std::string text;
  for (const unsigned char byte : digest) text += {kHexDigits[byte / 16], kHexDigits[byte % 16]};
  return text;
}

std::uint64_t size_so_far(const std::filesystem::path& partial) {
  return std::filesystem::exists(partial) ? std::filesystem::file_size(partial) : 0;
}

class HuggingFace final : public Hub {
 public:
  explicit HuggingFace(HubAccess access) : access_(std::move(access)) {}

  HubListing list(const std::string& repository) override {
    constexpr std::size_t kLongestListing = 20'000'000;
    std::string body;
    ask({.address = access_.endpoint + "/api/models/" + repository + "/revision/main",
         .receive = [&](long /*status*/, std::string_view piece) {
           body += piece;
           if (body.size() > kLongestListing) throw Error("its list of files is longer than 20 MB");
         }});
    HubListing listing;
    try {
      nlohmann::json info = nlohmann::json::parse(body);
      listing.commit = info.at("sha").get<std::string>();
      for (const auto& file : info.at("siblings"))
        listing.files.push_back(file.at("rfilename").get<std::string>());
      for (const char* key : {"license", "license_name"})
        if (const auto& name = info["cardData"][key]; name.is_string())
          listing.licence = name.get<std::string>();
    } catch (const nlohmann::json::exception&) {
      listing.commit.clear();
    }
    if (!is_hash(listing.commit, 40))
      throw Error(access_.endpoint + " does not answer as Hugging Face does; check HF_ENDPOINT");
    return listing;
  }

  HubFile find(const std::string& repository, const std::string& commit, const std::string& name) override {
    HubFile file{access_.endpoint + '/' + repository + "/resolve/" + commit + '/' + escape_path(name)};
    auto headers = ask({file.address}).headers;
    const bool linked = headers.contains("x-linked-etag");
    file.sha256 = headers[linked ? "x-linked-etag" : "etag"];
    std::erase_if(file.sha256, [](char letter) { return letter == '"' || letter == 'W' || letter == '/'; });
    file.bytes = std::strtoull(headers[linked ? "x-linked-size" : "content-length"].c_str(), nullptr, 10);
    if (!is_hash(file.sha256, 64) || file.bytes == 0)
      throw Error("the server gives no SHA-256 and size for " + name +
                  "; download it yourself and give its path");
    return file;
  }

  void download(const HubFile& file, const std::filesystem::path& partial,
                const DownloadProgress& proceed) override {
    constexpr int kMostFruitlessTries = 3;
    std::uint64_t furthest = size_so_far(partial);
    for (int fruitless = 0; size_so_far(partial) < file.bytes;) {
      try {
        append_rest(file, partial, proceed);
      } catch (const ConnectionError& error) {
        fruitless = size_so_far(partial) > furthest ? 0 : fruitless + 1;
        furthest = std::max(furthest, size_so_far(partial));
        if (fruitless == kMostFruitlessTries)
          throw Error(error.what() + std::string("; run again to resume"));
      }
    }
    if (sha256_of(partial) == file.sha256) return;
    std::filesystem::remove(partial);
    throw Error("the download does not match its checksum, and was deleted; run again");
  }

 private:
  HttpAnswer ask(const HttpRequest& request) const {
    HttpAnswer answer = http_request(access_, request);
    if (answer.status < 400) return answer;
    const std::string said = "the server answers " + std::to_string(answer.status);
    if (answer.status == 404) throw Error(said + ", not found; check the name");
    if (answer.status != 401 && answer.status != 403) throw ConnectionError(said);
    throw Error(
        said +
        "; check the name, and for a gated or private model accept its terms on its page and set HF_TOKEN");
  }

  void append_rest(const HubFile& file, const std::filesystem::path& partial,
                   const DownloadProgress& proceed) const {
    constexpr long kPartialContent = 206;
    std::uint64_t done = size_so_far(partial);
    std::ofstream out;
    const auto check_written = [&] {
      if (!out)
        throw Error("cannot write " + partial.string() + ": " + std::strerror(errno) +
                    "; set HF_HOME to another place");
    };
    const auto receive = [&](long status, std::string_view piece) {
      if (!out.is_open()) {
        if (status != kPartialContent) done = 0;  // the server starts again
        out.open(partial, std::ios::binary | (done > 0 ? std::ios::app : std::ios::trunc));
      }
      done += piece.size();
      if (done > file.bytes) throw Error("the server sends more than the file's size");
      out.write(piece.data(), std::ssize(piece)).flush();
      check_written();
    };
    const auto tick = [&] {
      if (proceed && !proceed(static_cast<double>(done) / static_cast<double>(file.bytes)))
        throw Error("interrupted; run again to resume");
    };
    ask({file.address, done, receive, tick});
    if (done < file.bytes) throw ConnectionError("the server sends less than the file's size");
  }

  HubAccess access_;
};

}  // namespace

Hub* anyrig_open_hub(const HubAccess& access) { return new HuggingFace(access); }

}  // namespace anyrig
