#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace anyrig::nn {

// What a Python pickle describes. A call is only written down, never made, and no name is looked up.
class Pickle {
 public:
  enum class Kind { kNone, kInteger, kReal, kText, kSequence, kDictionary, kName, kCall, kReference };

  struct Value {
    Kind kind = Kind::kNone;
    std::int64_t integer = 0;  // truth values too
    double real = 0;
    std::string_view text;  // of a kName, without its module
    // A kCall has what is called and its arguments; a kReference to data outside the pickle has its key.
    std::vector<const Value*> items;
    // Any value may have been given entries, as an OrderedDict is after its call.
    std::vector<std::pair<const Value*, const Value*>> entries;
  };

  // Reads protocols 2 to 5. The bytes must outlive it. Values may be shared, and may form cycles. Throws
  // Error.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Value& root() const { return *root_; }

 private:
  std::deque<Value> values_;
  const Value* root_ = nullptr;
};

}  // namespace anyrig::nn
