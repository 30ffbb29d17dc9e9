#pragma once

#include <cstdint>

// Kernels on plain memory, for x86 processors with AVX-512. Each call runs on one thread. Widths are
// multiples of 16.
namespace anyrig::nn::avx512 {

bool is_available(bool for_bf16);

// A matrix of fp32 or bf16 whose rows are contiguous.
struct Rows {
  void* data = nullptr;
  bool is_bf16 = false;
  std::int64_t count = 0, width = 0, stride = 0;  // in elements

  template <typename Element>
  Element* row(std::int64_t index) const {
    return static_cast<Element*>(data) + index * stride;
  }
};

void normalise(const Rows& in, const float* weight, const float* bias, float epsilon, const Rows& out);

// out = x + gain · branch. `gain` may be null.
void add_branch(const Rows& x, const Rows& branch, const float* gain, const Rows& out);

// out = in · cos + partner · sin, where channels pair up `pairs` apart. The tables' rows are used in turn,
// from `first` on.
void rotate(const Rows& in, const Rows& cos, const Rows& sin, std::int64_t first, std::int64_t pairs,
            const Rows& out);

constexpr std::int64_t kQueriesAtOnce = 64;
constexpr std::int64_t kKeysInStep = 4;
constexpr std::int64_t kWidestHead = 128;

// Lays one head's keys and values out for attend(). Each output is contiguous, with its rows rounded up to a
// multiple of kKeysInStep.
void pack_memory(const Rows& keys, const Rows& values, const Rows& packed_keys, const Rows& packed_values);

// softmax(Q Kᵀ / √width) V for up to kQueriesAtOnce queries, without ever holding all the scores.
void attend(const Rows& queries, const Rows& packed_keys, const Rows& packed_values, std::int64_t key_count,
            const Rows& out);

}  // namespace anyrig::nn::avx512
