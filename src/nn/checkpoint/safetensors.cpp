// Eight bytes of length, a JSON header of that length, and the tensors' bytes.

#include <charconv>
#include <cstring>
#include <fstream>
#include <functional>

#include <unistd.h>

#include "nn/checkpoint/formats.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

// The part of JSON that a header uses.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : text_(text) {}

  void object(const std::function<void(const std::string& key)>& read_value) {
    sequence('{', '}', [&] {
      const std::string key = string();
      expect(':');
      read_value(key);
    });
  }

  std::vector<Index> integers() {
    std::vector<Index> values;
    sequence('[', ']', [&] {
      skip_spaces();
      const std::string_view rest = text_.rest();
      const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), values.emplace_back());
      if (failure != std::errc()) throw Error("its header lacks a number");
      text_.take(end - rest.begin());
    });
    return values;
  }

  std::string string() {
    expect('"');
    std::string value;
    for (char letter = next(); letter != '"'; letter = next()) value += letter == '\\' ? escape() : letter;
    return value;
  }

 private:
  char next() { return text_.take(1)[0]; }

  // Writers escape only control characters by number. Any other code becomes a question mark.
  char escape() {
    constexpr std::string_view kLetters = "bfnrt", kMeanings = "\b\f\n\r\t";
    const char letter = next();
    if (const auto at = kLetters.find(letter); at != std::string_view::npos) return kMeanings[at];
    if (letter != 'u') return letter;
    const std::string_view digits = text_.take(4);
    unsigned code = '?';
    std::from_chars(digits.begin(), digits.end(), code, 16);
    return code < 128 ? static_cast<char>(code) : '?';
  }

  void skip_spaces() { text_.take(text_.rest().find_first_not_of(" \t\r\n")); }

  bool accept(char mark) {
    skip_spaces();
    return text_.rest().starts_with(mark) && next() == mark;
  }

  void expect(char mark) {
    if (!accept(mark)) throw Error(std::string("its header lacks a ") + mark);
  }

  void sequence(char open, char close, const std::function<void()>& read_item) {
    expect(open);
    if (accept(close)) return;
    do read_item();
    while (accept(','));
    expect(close);
  }

  ByteReader text_;
};

Tensor read_tensor(HeaderReader& header, const std::string& name, const MappedFile& file,
                   std::string_view data) {
  std::string type_name;
  std::vector<Index> shape, range;
  header.object([&](const std::string& key) {
    if (key == "dtype")
      type_name = header.string();
    else
      (key == "shape" ? shape : range) = header.integers();
  });
  const auto* type = std::ranges::find(kElementTypes, type_name, &ElementType::safetensors);
  if (type == kElementTypes.end()) throw Error("tensor " + name + " has the unsupported type " + type_name);
  const Index bytes = checked_element_count(shape) * static_cast<Index>(c10::elementSize(type->type));
  if (range.size() != 2 || range[0] < 0 || range[1] < range[0] || range[1] - range[0] != bytes)
    throw Error("the bytes of tensor " + name + " do not match its shape");
  if (range[1] > std::ssize(data)) throw Error("it is cut short before the end of tensor " + name);
  return file.tensor(data.substr(range[0], bytes), type->type).view(shape);
}

std::string json_string(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string json = "\"";
  for (const unsigned char letter : text) {
    if (letter >= ' ' && letter != '"' && letter != '\\')
      json += static_cast<char>(letter);
    else
      json += std::string("\\u00") + kDigits[letter / 16] + kDigits[letter % 16];
  }
  return json + '"';
}

std::string header_of(const Checkpoint& checkpoint) {
  std::string json = R"({"__metadata__":{)";
  const auto separator = [&json] { return json.ends_with('{') || json.ends_with('[') ? "" : ","; };
  for (const auto& [key, value] : checkpoint.metadata)
    json += separator() + json_string(key) + ':' + json_string(value);
  json += '}';
  std::size_t offset = 0;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    const auto* type = std::ranges::find(kElementTypes, tensor.scalar_type(), &ElementType::type);
    if (type == kElementTypes.end()) throw Error("safetensors cannot hold the type of tensor " + name);
    json += ',' + json_string(name) + R"(:{"dtype":)" + json_string(type->safetensors) + R"(,"shape":[)";
    for (const Index extent : tensor.sizes()) json += separator() + std::to_string(extent);
    json += R"(],"data_offsets":[)" + std::to_string(offset) + ',';
    offset += tensor.nbytes();
    json += std::to_string(offset) + "]}";
  }
  json += '}';
  json.resize((json.size() + 7) / 8 * 8, ' ');
  return json;
}

}  // namespace

Checkpoint read_safetensors(const MappedFile& file) {
  constexpr std::uint64_t kLongestHeader = 100'000'000;  // the format's own limit
  ByteReader bytes(file.bytes());
  const std::uint64_t length = bytes.number(8);
  if (length > kLongestHeader) throw Error("its header is longer than 100 MB");
  HeaderReader header(bytes.take(length));
  Checkpoint checkpoint;
  std::size_t used = 0;
  header.object([&](const std::string& name) {
    if (name == "__metadata__") {
      header.object([&](const std::string& key) { checkpoint.metadata[key] = header.string(); });
      return;
    }
    const Tensor tensor = read_tensor(header, name, file, bytes.rest());
    used += tensor.nbytes();
    if (used > bytes.rest().size()) throw Error("tensor " + name + " overlaps another");
    if (!checkpoint.tensors.emplace(name, tensor).second) throw Error("it has two tensors named " + name);
  });
  return checkpoint;
}

void write_safetensors(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  const std::string header = header_of(checkpoint);
  const std::uint64_t length = header.size();
  const std::filesystem::path partial = path.string() + ".partial" + std::to_string(getpid());
  std::ofstream out(partial, std::ios::binary);
  out.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
  for (const auto& [name, tensor] : checkpoint.tensors) {
    const Tensor flat = tensor.detach().cpu().contiguous();
    out.write(static_cast<const char*>(flat.const_data_ptr()), static_cast<std::streamsize>(flat.nbytes()));
  }
  out.close();
  if (out && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(partial.c_str());
  throw Error("cannot write " + path.string() + ": " + cause);
}

}  // namespace anyrig::nn
