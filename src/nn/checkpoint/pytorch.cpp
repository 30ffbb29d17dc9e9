// What torch.save writes: a ZIP archive with a pickle, FOLDER/data.pkl, whose tensors are views of the files
// FOLDER/data/KEY.

#include <array>
#include <charconv>

#include "nn/checkpoint/formats.hpp"
#include "nn/checkpoint/pickle.hpp"
#include "nn/checkpoint/zip.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

// Sharing lets a few bytes describe any amount, so what is made of them is bounded.
constexpr std::size_t kLongestName = 1000;
constexpr std::size_t kLongestList = 1000;
constexpr int kDeepestNesting = 32;
constexpr std::size_t kMostNameBytes = 100'000'000;
constexpr std::size_t kMostUsesOfAByte = 8;

const Value& item(const Value& value, std::size_t index, Kind kind) {
  if (index >= value.items.size() || value.items[index]->kind != kind)
    throw Error("a tensor in it is damaged");
  return *value.items[index];
}

std::vector<Index> integers(const Value& sequence) {
  if (sequence.items.size() > kLongestList) throw Error("a tensor has an impossible shape");
  std::vector<Index> values(sequence.items.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = item(sequence, i, Kind::kInteger).integer;
  return values;
}

bool calls(const Value& value, std::string_view function) {
  return value.kind == Kind::kCall && value.items[0]->text == function;
}

// The arguments that describe a tensor, or null for any other value.
const Value* tensor_arguments(const Value& value) {
  const Value& data =
      calls(value, "_rebuild_parameter") ? item(item(value, 1, Kind::kSequence), 0, Kind::kCall) : value;
  return calls(data, "_rebuild_tensor_v2") ? &item(data, 1, Kind::kSequence) : nullptr;
}

// The part of a training checkpoint that is the network, or else all of it.
const Value* network_in(const Value& root) {
  for (const std::string_view name : {"model_state_dict", "state_dict", "model"}) {
    for (const auto& [key, value] : root.entries)
      if (key->text == name && !value->entries.empty()) return value;
  }
  return &root;
}

std::string text_of(const Value& value) {
  if (value.kind == Kind::kInteger) return std::to_string(value.integer);
  if (value.kind != Kind::kReal) return std::string(value.text.substr(0, kLongestName));
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value.real).ptr};
}

class Reader {
 public:
  explicit Reader(const MappedFile& file) : file_(file), files_(list_zip(file.bytes())) {
    if (!files_.empty()) folder_ = files_.begin()->first.substr(0, files_.begin()->first.find('/') + 1);
  }

  Checkpoint read() {
    if (files_.contains(folder_ + "byteorder") && contents("byteorder") != "little")
      throw Error("it is big-endian");
    const Pickle pickle(contents("data.pkl"));
    network_ = network_in(pickle.root());
    visit(pickle.root(), "", false, 0);
    if (checkpoint_.tensors.empty())
      throw Error("it holds no state dictionary, as torch.save(model.state_dict()) writes");
    return std::move(checkpoint_);
  }

 private:
  std::string_view contents(const std::string& name) const {
    const auto found = files_.find(folder_ + name);
    if (found == files_.end()) throw Error("it is a ZIP archive without " + name);
    return found->second;
  }

  void visit(const Value& value, std::string name, bool in_network, int depth) {
    name_bytes_ += 100 + name.size() + std::min(value.text.size(), kLongestName);
    if (name_bytes_ > kMostNameBytes) throw Error("it describes far more entries than any network has");
    if (depth > kDeepestNesting || name.size() > kLongestName) return;
    if (&value == network_) name.clear();
    in_network |= &value == network_;
    if (const Value* arguments = tensor_arguments(value)) {
      if (in_network) checkpoint_.tensors[name] = tensor(*arguments, name);
      return;
    }
    if (value.kind == Kind::kInteger || value.kind == Kind::kReal || value.kind == Kind::kText)
      checkpoint_.metadata[name] = text_of(value);
    if (!name.empty()) name += '.';
    for (const auto& [key, entry] : value.entries) visit(*entry, name + text_of(*key), in_network, depth + 1);
    // A long list is a log, not a setting.
    if (value.kind != Kind::kSequence || value.items.size() > kLongestList) return;
    for (std::size_t i = 0; i < value.items.size(); ++i)
      visit(*value.items[i], name + std::to_string(i), in_network, depth + 1);
  }

  // `key` is ("storage", type, file, device, length).
  const Tensor& storage(const Value& key) {
    const std::string file = "data/" + text_of(item(key, 2, Kind::kText));
    Tensor& flat = storages_[file];
    if (flat.defined()) return flat;
    const std::string type = text_of(item(key, 1, Kind::kName));
    for (const ElementType& known : kElementTypes)
      if (type == std::string(known.pytorch) + "Storage")
        return flat = file_.tensor(contents(file), known.type);
    throw Error("it has a tensor of the unsupported type " + type);
  }

  // `arguments` are (storage, offset, shape, strides, ...).
  Tensor tensor(const Value& arguments, const std::string& name) {
    const Tensor& flat = storage(item(item(arguments, 0, Kind::kReference), 0, Kind::kSequence));
    const Index offset = item(arguments, 1, Kind::kInteger).integer;
    const std::vector<Index> shape = integers(item(arguments, 2, Kind::kSequence));
    const std::vector<Index> strides = integers(item(arguments, 3, Kind::kSequence));
    const Index count = checked_element_count(shape);
    if (count == 0) return flat.new_empty(shape);
    bool fits = shape.size() == strides.size() && offset >= 0 && offset < flat.numel();
    for (Index axis = 0, last = offset; fits && axis < std::ssize(shape); ++axis) {
      const Index steps = shape[axis] - 1;
      fits = strides[axis] >= 0 && (steps == 0 || strides[axis] <= (flat.numel() - 1 - last) / steps);
      if (fits) last += steps * strides[axis];
    }
    if (!fits) throw Error("tensor " + name + " reaches outside its data");
    tensor_bytes_ += count * flat.element_size();
    if (tensor_bytes_ > kMostUsesOfAByte * file_.bytes().size())
      throw Error("its tensors are far larger than the file");
    return flat.as_strided(shape, strides, offset);
  }

  const MappedFile& file_;
  std::map<std::string_view, std::string_view> files_;
  std::string folder_;
  const Value* network_ = nullptr;
  NamedTensors storages_;
  std::size_t name_bytes_ = 0, tensor_bytes_ = 0;
  Checkpoint checkpoint_;
};

}  // namespace

Checkpoint read_pytorch(const MappedFile& file) { return Reader(file).read(); }

}  // namespace anyrig::nn
