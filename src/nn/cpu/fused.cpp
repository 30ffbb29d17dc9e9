#include "nn/cpu/fused.hpp"

#include <ATen/TensorIterator.h>
#include <ATen/ops/arange.h>

#include "nn/cpu/avx512.hpp"

namespace anyrig::nn::fused {
namespace {

#ifdef __x86_64__
constexpr bool kHasKernels = true;
#else
constexpr bool kHasKernels = false;
#endif

bool suits(const Tensor& x) {
  const bool is_bf16 = x.scalar_type() == at::kBFloat16;
  return x.is_cpu() && !x.requires_grad() && (is_bf16 || x.scalar_type() == at::kFloat) && x.numel() > 0 &&
         x.stride(-1) == 1 && x.size(-1) % 16 == 0 && avx512::is_available(is_bf16);
}

// On LibTorch's threads. Its own parallel_for is inline, and would need a second OpenMP runtime linked in.
void in_parallel(Index count, const std::function<void(Index)>& work) {
  const Tensor indices = at::arange(count, at::kLong);
  at::TensorIterator iterator = at::TensorIteratorConfig().add_const_input(indices).build();
  iterator.for_each(
      [&](char** data, const Index* strides, Index length, Index /*one*/) {
        for (Index i = 0; i < length; ++i) work(*reinterpret_cast<const Index*>(data[0] + i * strides[0]));
      },
      1);
}

// Some rows of one of a tensor's matrices, which are its last two axes.
struct Strip {
  Index matrix = 0, first = 0, most = std::numeric_limits<Index>::max();

  avx512::Rows of(const Tensor& x) const {
    Index offset = first * x.stride(-2);
    for (Index axis = x.dim() - 3, rest = matrix; axis >= 0; rest /= x.size(axis--))
      offset += rest % x.size(axis) * x.stride(axis);
    return {static_cast<char*>(x.data_ptr()) + offset * x.element_size(), x.scalar_type() == at::kBFloat16,
            std::min(most, x.size(-2) - first), x.size(-1), x.stride(-2)};
  }
};

Index matrix_count(const Tensor& x) { return x.numel() / x.size(-1) / x.size(-2); }

void for_each_strip(const Tensor& x, const std::function<void(const Strip&)>& work) {
  constexpr Index kRows = avx512::kQueriesAtOnce;
  const Index strips = (x.size(-2) + kRows - 1) / kRows;
  in_parallel(matrix_count(x) * strips, [&](Index i) { work({i / strips, i % strips * kRows, kRows}); });
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon,
                  c10::ScalarType result) {
  Tensor out;
  if constexpr (kHasKernels) {
    if (x.dim() < 2 || !suits(x) || !suits(weight) || x.size(-1) != weight.size(0) ||
        !avx512::is_available(result == at::kBFloat16))
      return out;
    out = x.new_empty(x.sizes(), result);
    for_each_strip(x, [&](const Strip& strip) {
      avx512::normalise(strip.of(x), weight.const_data_ptr<float>(), bias.const_data_ptr<float>(),
                        static_cast<float>(epsilon), strip.of(out));
    });
  }
  return out;
}

Tensor add_branch(const Tensor& x, const Tensor& branch, const Tensor& gain) {
  Tensor out;
  if constexpr (kHasKernels) {
    if (!suits(x) || !suits(branch) || x.sizes() != branch.sizes() || (gain.defined() && !suits(gain)))
      return out;
    out = x.new_empty(x.sizes(), at::kFloat);
    const float* gains = gain.defined() ? gain.const_data_ptr<float>() : nullptr;
    for_each_strip(x, [&](const Strip& strip) {
      avx512::add_branch(strip.of(x), strip.of(branch), gains, strip.of(out));
    });
  }
  return out;
}

Tensor rotate(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  Tensor out;
  if constexpr (kHasKernels) {
    if (!suits(x) || !suits(cos) || x.size(-2) % cos.size(0) != 0 || x.size(-1) * cos.size(0) != cos.numel())
      return out;
    out = x.new_empty(x.sizes());
    const Tensor cosines = cos.flatten(1), sines = sin.flatten(1);
    for_each_strip(x, [&](const Strip& strip) {
      avx512::rotate(strip.of(x), Strip{}.of(cosines), Strip{}.of(sines), strip.first, cos.size(-1),
                     strip.of(out));
    });
  }
  return out;
}

Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values) {
  Tensor out;
  if constexpr (kHasKernels) {
    const Index batch = queries.size(0), heads = queries.size(1), width = queries.size(3),
                count = keys.size(2);
    const auto matches = [&](const Tensor& x) {
      return suits(x) && x.dtype() == queries.dtype() &&
             x.sizes() == at::IntArrayRef{batch, heads, count, width};
    };
    if (!suits(queries) || !matches(keys) || !matches(values) || width > avx512::kWidestHead) return out;
    const Index padded = (count + avx512::kKeysInStep - 1) / avx512::kKeysInStep * avx512::kKeysInStep;
    const Tensor packed_keys = keys.new_empty({batch, heads, padded, width}),
                 packed_values = keys.new_empty(packed_keys.sizes());
    in_parallel(batch * heads, [&](Index matrix) {
      const Strip head{matrix};
      avx512::pack_memory(head.of(keys), head.of(values), head.of(packed_keys), head.of(packed_values));
    });
    out = queries.new_empty({batch, queries.size(2), heads, width}).transpose(1, 2);
    for_each_strip(queries, [&](const Strip& strip) {
      const Strip head{strip.matrix};
      avx512::attend(strip.of(queries), head.of(packed_keys), head.of(packed_values), count, strip.of(out));
    });
  }
  return out;
}

}  // namespace anyrig::nn::fused
