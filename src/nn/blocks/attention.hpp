#pragma once

#include <array>
#include <optional>

#include "nn/blocks/layers.hpp"
#include "nn/blocks/rope.hpp"

namespace anyrig::nn {

// What a checkpoint calls the projections.
struct AttentionNames {
  // Goes before "weight" and "bias", if one matrix holds the queries', keys' and values' projections.
  std::string_view packed = "qkv.";
  std::array<std::string_view, 3> separate;  // otherwise
  std::string_view output = "proj";
};
// Those of PyTorch's MultiheadAttention.
constexpr AttentionNames kInProjNames{.packed = "in_proj_", .output = "out_proj"};

struct AttentionOptions {
  Index width = 0;
  Index heads = 0;
  AttentionNames names;
  bool cross = false;        // queries and keys will come from different tokens
  bool qk_norm = false;      // a LayerNorm over each head's queries and keys, before RoPE
  bool masked_bias = false;  // the packed bias is multiplied by a stored mask, which is 0 for the keys
};

// Both are [batch, heads, tokens, head width], after QK-norm and RoPE.
struct KeyValues {
  Tensor keys, values;
};
// Along the tokens. `first` may be undefined.
KeyValues concatenate(const KeyValues& first, const KeyValues& second);

struct AttentionContext {
  Rope rope;
  Tensor mask;     // [queries, keys] or [batch, 1, queries, keys]: true where one may read the other
  KeyValues past;  // if defined, read before the tokens' own
  KeyValues* present = nullptr;  // receives the tokens' own, for a cache
};

// Multi-head attention on [batch, tokens, width]. Precision as for Linear.
class Attention {
 public:
  Attention(const Weights& weights, const AttentionOptions& options);

  // Among the tokens of `x`.
  Tensor operator()(const Tensor& x, const AttentionContext& context = {}) const;

  // The steps, for cross attention: attend(queries(x), key_values(y)).
  Tensor queries(const Tensor& x, const Rope& rope = {}) const;
  KeyValues key_values(const Tensor& y, const Rope& rope = {}) const;
  // Includes the output projection. A batch of one in `memory` serves every query.
  Tensor attend(const Tensor& queries, const KeyValues& memory, const Tensor& mask = {}) const;

 private:
  Tensor split_heads(const Tensor& x) const;
  Tensor place(const Tensor& x, const std::optional<LayerNorm>& norm, const Rope& rope) const;
  // Queries, keys and values, of which at least those from `first` to `last` are defined.
  std::vector<Tensor> project(const Tensor& x, int first, int last) const;

  AttentionOptions options_;
  std::vector<Linear> projections_;  // one for each part, or one for all
  Linear output_;
  std::optional<LayerNorm> query_norm_, key_norm_;
};

}  // namespace anyrig::nn
