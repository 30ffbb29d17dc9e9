#include "nn/checkpoint/pickle.hpp"

#include <bit>
#include <map>

#include "nn/checkpoint/mapped_file.hpp"
#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

// The largest published networks need a hundredth of this.
constexpr int kMostSteps = 5'000'000;

// The pickle's stack machine. The comments give Python's names for its instructions.
class Machine {
 public:
  Machine(std::string_view bytes, std::deque<Value>& values) : bytes_(bytes), values_(values) {}

  const Value* run() {
    for (int steps = 0; steps < kMostSteps; ++steps) {
      const auto code = static_cast<unsigned char>(bytes_.number(1));
      if (code == '.') return pop();
      if (!read_constant(code) && !combine(code) && !keep_books(code))
        throw Error("its pickle has the unknown instruction " + std::to_string(code));
    }
    throw Error("its pickle has more than 5 million instructions");
  }

 private:
  // clang-format off
  bool read_constant(unsigned char code) {
    switch (code) {
      case 'N': push({}); break;                                                       // NONE
      case 0x88: case 0x89: push_integer(code == 0x88 ? 1 : 0); break;                 // NEWTRUE, NEWFALSE
      case 'K': push_integer(bytes_.number(1)); break;                                 // BININT1
      case 'M': push_integer(bytes_.number(2)); break;                                 // BININT2
      case 'J': push_signed(bytes_.take(4)); break;                                    // BININT
      case 0x8a: push_signed(counted(1)); break;                                       // LONG1
      case 0x8b: push_signed(counted(4)); break;                                       // LONG4
      case 'G': push_real(); break;                                                    // BINFLOAT
      case 'U': case 'C': case 0x8c: push({.kind = Kind::kText, .text = counted(1)}); break;  // strings and bytes
      case 'T': case 'B': case 'X': push({.kind = Kind::kText, .text = counted(4)}); break;
      case 0x8d: case 0x8e: case 0x96: push({.kind = Kind::kText, .text = counted(8)}); break;
      case ')': case ']': case 0x8f: push({Kind::kSequence}); break;                   // EMPTY_TUPLE, _LIST, _SET
      case '}': push({Kind::kDictionary}); break;                                      // EMPTY_DICT
      case 'c': line(); push({.kind = Kind::kName, .text = line()}); break;            // GLOBAL
      default: return false;
    }
    return true;
  }

  bool combine(unsigned char code) {
    switch (code) {
      case 't': case 0x91: gather(Kind::kSequence, pop_marked()); break;               // TUPLE, FROZENSET
      case 0x85: case 0x86: case 0x87: gather(Kind::kSequence, pop(code - 0x84)); break;  // TUPLE1 to TUPLE3
      case 'a': append(pop(1)); break;                                                 // APPEND
      case 'e': case 0x90: append(pop_marked()); break;                                // APPENDS, ADDITEMS
      case 's': enter(pop(2)); break;                                                  // SETITEM
      case 'u': enter(pop_marked()); break;                                            // SETITEMS
      case 0x93: push({.kind = Kind::kName, .text = pop(2)[1]->text}); break;          // STACK_GLOBAL
      case 'R': case 0x81: gather(Kind::kCall, pop(2)); break;                         // REDUCE, NEWOBJ
      case 0x92: gather(Kind::kCall, pop(3)); break;                                   // NEWOBJ_EX
      case 'Q': gather(Kind::kReference, pop(1)); break;                               // BINPERSID
      default: return false;
    }
    return true;
  }

  bool keep_books(unsigned char code) {
    switch (code) {
      case 0x80: bytes_.take(1); break;                                                // PROTO
      case 0x95: bytes_.take(8); break;                                                // FRAME
      case '(': marks_.push_back(stack_.size()); break;                                // MARK
      case '0': case 'b': pop(); break;                                                // POP, BUILD
      case '1': pop_marked(); break;                                                   // POP_MARK
      case 'q': remember(bytes_.number(1)); break;                                     // BINPUT
      case 'r': remember(bytes_.number(4)); break;                                     // LONG_BINPUT
      case 0x94: remember(memo_.size()); break;                                        // MEMOIZE
      case 'h': recall(bytes_.number(1)); break;                                       // BINGET
      case 'j': recall(bytes_.number(4)); break;                                       // LONG_BINGET
      default: return false;
    }
    return true;
  }
  // clang-format on

  [[noreturn]] static void fail() { throw Error("its pickle is damaged"); }

  std::string_view counted(int length_bytes) { return bytes_.take(bytes_.number(length_bytes)); }

  std::string_view line() {
    const std::string_view text = bytes_.take(bytes_.rest().find('\n'));
    bytes_.take(1);
    return text;
  }

  void push(Value value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  void push_integer(std::uint64_t bits) { push({Kind::kInteger, static_cast<std::int64_t>(bits)}); }

  // One too long for 64 bits, such as a generator's state, becomes None.
  void push_signed(std::string_view digits) {
    if (digits.size() > 8) return push({});
    std::uint64_t bits = !digits.empty() && (digits.back() & 0x80) != 0 ? ~std::uint64_t{0} : 0;
    for (std::size_t i = digits.size(); i-- > 0;) bits = bits << 8 | static_cast<unsigned char>(digits[i]);
    push_integer(bits);
  }

  void push_real() {
    push({.kind = Kind::kReal, .real = std::bit_cast<double>(__builtin_bswap64(bytes_.number(8)))});
  }

  Value& top() {
    if (stack_.empty()) fail();
    return *stack_.back();
  }

  const Value* pop() { return pop(1)[0]; }

  std::vector<const Value*> pop(std::size_t count) {
    if (count > stack_.size()) fail();
    std::vector<const Value*> popped(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<const Value*> pop_marked() {
    if (marks_.empty() || marks_.back() > stack_.size()) fail();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  void gather(Kind kind, std::vector<const Value*> items) { push({.kind = kind, .items = std::move(items)}); }
  void append(const std::vector<const Value*>& items) {
    std::ranges::copy(items, std::back_inserter(top().items));
  }

  void enter(const std::vector<const Value*>& pairs) {
    if (pairs.size() % 2 != 0) fail();
    for (std::size_t i = 0; i < pairs.size(); i += 2) top().entries.emplace_back(pairs[i], pairs[i + 1]);
  }

  void remember(std::uint64_t key) { memo_[key] = &top(); }

  void recall(std::uint64_t key) {
    if (!memo_.contains(key)) fail();
    stack_.push_back(memo_[key]);
  }

  ByteReader bytes_;
  std::deque<Value>& values_;
  std::vector<Value*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, Value*> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes) : root_(Machine(bytes, values_).run()) {}

}  // namespace anyrig::nn
