#include "nn/cpu/avx512.hpp"

#ifdef __x86_64__

#include <cmath>
#include <cstring>
#include <numbers>

#include <immintrin.h>

namespace anyrig::nn::avx512 {

bool is_available(bool for_bf16) {
  return __builtin_cpu_supports("avx512bw") != 0 && (!for_bf16 || __builtin_cpu_supports("avx512bf16") != 0);
}

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512bf16,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512bf16,fma")
#endif

namespace {

using Index = std::int64_t;
using Vector = __m512;
using Bf16 = std::uint16_t;
constexpr Index kLanes = 16;

Vector all(float value) { return _mm512_set1_ps(value); }

Vector load(const Rows& rows, Index row, Index column) {
  if (!rows.is_bf16) return _mm512_loadu_ps(rows.row<float>(row) + column);
  const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(rows.row<Bf16>(row) + column));
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
}

void store(const Rows& rows, Index row, Index column, Vector value) {
  if (!rows.is_bf16) return _mm512_storeu_ps(rows.row<float>(row) + column, value);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(rows.row<Bf16>(row) + column),
                      reinterpret_cast<__m256i>(_mm512_cvtneps_pbh(value)));
}

// Each lane gets its `low` and its `high` as two bf16, which is how products of bf16 take their factors.
Vector pair_up(Vector low, Vector high) {
  const __m512i order = _mm512_add_epi32(
      _mm512_mullo_epi32(_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
                         _mm512_set1_epi32(0x10001)),
      _mm512_set1_epi32(0x100000));
  return _mm512_castsi512_ps(
      _mm512_permutexvar_epi16(order, reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(high, low))));
}

// 2^x for x ≤ 0, by Taylor's series, to the precision that fp32 or bf16 keeps.
template <int kDegree>
Vector power_of_two(Vector x) {
  const Vector bounded = _mm512_max_ps(all(-100), x), whole = _mm512_roundscale_ps(bounded, 0),
               rest = bounded - whole;
  float terms[kDegree + 1] = {1};
#pragma GCC unroll 8
  for (int i = 1; i <= kDegree; ++i)
    terms[i] = terms[i - 1] * std::numbers::ln2_v<float> / static_cast<float>(i);
  Vector sum = all(terms[kDegree]);
#pragma GCC unroll 8
  for (int i = kDegree - 1; i >= 0; --i) sum = _mm512_fmadd_ps(sum, rest, all(terms[i]));
  return _mm512_scalef_ps(sum, whole);
}

// Each query has a lane, so that the softmax needs no sums across lanes. A word is one fp32 or two bf16.
template <bool kBf16>
class QueryBlock {
 public:
  explicit QueryBlock(const Rows& queries) : width_(queries.width), words_(width_ / kPerWord) {
    std::memset(queries_, 0, words_ * sizeof(Line));
    std::memset(read_, 0, width_ * sizeof(Line));
    for (Index query = 0; query < queries.count; ++query) {
      const float* words = static_cast<const float*>(queries.data) + query * queries.stride / kPerWord;
      for (Index i = 0; i < words_; ++i)
        std::memcpy(reinterpret_cast<float*>(queries_[i]) + query, words + i, sizeof(float));
    }
    for (Index part = 0; part < kParts; ++part) highest_[part] = all(kLowest), total_[part] = all(0);
  }

  void read(const float* keys, const float* values, Index count) {
    for (Index first = 0; first < count; first += kKeysAtOnce) {
      const Index real = count - first < kKeysAtOnce ? count - first : kKeysAtOnce;
      const Index padded = (real + kKeysInStep - 1) / kKeysInStep * kKeysInStep;
      for (Index key = 0; key < padded; key += kTileRows)
        multiply(keys + (first + key) * words_, words_, 1, queries_, words_, nullptr, scores_ + key);
      for (Index key = real; key < padded; ++key)
        for (Vector& score : scores_[key]) score = all(kLowest);
      Line decay;
      for (Index part = 0; part < kParts; ++part) decay[part] = weigh(part, padded);
      for (Index channel = 0; channel < width_; channel += kTileRows)
        multiply(values + first * words_ + channel, 1, width_, scores_, padded / kPerWord, decay,
                 read_ + channel);
    }
  }

  void write(const Rows& out) {
    for (Index channel = 0; channel < width_; ++channel)
      for (Index part = 0; part < kParts; ++part) read_[channel][part] /= total_[part];
    const __m512i down =
        _mm512_mullo_epi32(_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
                           _mm512_set1_epi32(kQueriesAtOnce));
    for (Index query = 0; query < out.count; ++query) {
      for (Index channel = 0; channel < width_; channel += kLanes)
        store(out, query, channel,
              _mm512_i32gather_ps(down, reinterpret_cast<const float*>(read_[channel]) + query, 4));
    }
  }

 private:
  static constexpr Index kPerWord = kBf16 ? 2 : 1;
  static constexpr Index kParts = kQueriesAtOnce / kLanes;
  static constexpr Index kKeysAtOnce = 64;  // their scores stay in the first cache
  static constexpr Index kTileRows = kKeysInStep;
  static constexpr float kLowest = -1e30F;
  using Line = Vector[kParts];

  // out[row] = decay · out[row] + Σ factors[row · row_step + i · step] · lines[i], with all sums in
  // registers.
  static void multiply(const float* factors, Index row_step, Index step, const Line* lines, Index count,
                       const Vector* decay, Line* out) {
    Line sums[kTileRows];
#pragma GCC unroll 16
    for (Index i = 0; i < kTileRows * kParts; ++i)
      sums[i / kParts][i % kParts] =
          decay != nullptr ? out[i / kParts][i % kParts] * decay[i % kParts] : all(0);
    for (Index i = 0; i < count; ++i) {
#pragma GCC unroll 16
      for (Index j = 0; j < kTileRows * kParts; ++j) {
        const Vector factor = all(factors[j / kParts * row_step + i * step]), line = lines[i][j % kParts];
        Vector& sum = sums[j / kParts][j % kParts];
        if constexpr (kBf16)
          sum = _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(line), reinterpret_cast<__m512bh>(factor));
        else
          sum = _mm512_fmadd_ps(line, factor, sum);
      }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < kTileRows * kParts; ++i) out[i / kParts][i % kParts] = sums[i / kParts][i % kParts];
  }

  // Turns scores into weights, relative to the highest score so far. Returns the factor by which that
  // shrinks the earlier weights.
  Vector weigh(Index part, Index count) {
    constexpr int kDegree = kBf16 ? 3 : 6;
    const Vector scale = all(std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(width_)));
    Vector highest = highest_[part], total = all(0);
    for (Index key = 0; key < count; key += 2)
      highest = _mm512_max_ps(highest, _mm512_max_ps(scores_[key][part], scores_[key + 1][part]));
    for (Index key = 0; key < count; key += 2) {
      const Vector first = power_of_two<kDegree>((scores_[key][part] - highest) * scale);
      const Vector second = power_of_two<kDegree>((scores_[key + 1][part] - highest) * scale);
      total += first + second;
      if constexpr (kBf16)
        scores_[key / 2][part] = pair_up(first, second);
      else
        scores_[key][part] = first, scores_[key + 1][part] = second;
    }
    const Vector decay = power_of_two<6>((highest_[part] - highest) * scale);
    highest_[part] = highest;
    total_[part] = total_[part] * decay + total;
    return decay;
  }

  Line queries_[kWidestHead], scores_[kKeysAtOnce], read_[kWidestHead];
  Line highest_, total_;
  Index width_, words_;
};

template <bool kBf16>
void attend_in(const Rows& queries, const Rows& keys, const Rows& values, Index key_count, const Rows& out) {
  QueryBlock<kBf16> block(queries);
  block.read(static_cast<const float*>(keys.data), static_cast<const float*>(values.data), key_count);
  block.write(out);
}

}  // namespace

void normalise(const Rows& in, const float* weight, const float* bias, float epsilon, const Rows& out) {
  const auto width = static_cast<float>(in.width);
  for (Index row = 0; row < in.count; ++row) {
    Vector sum = all(0), squares = all(0);
    for (Index i = 0; i < in.width; i += kLanes) sum += load(in, row, i);
    const float mean = _mm512_reduce_add_ps(sum) / width;
    for (Index i = 0; i < in.width; i += kLanes)
      squares += (load(in, row, i) - mean) * (load(in, row, i) - mean);
    const float scale = 1 / std::sqrt(_mm512_reduce_add_ps(squares) / width + epsilon);
    for (Index i = 0; i < in.width; i += kLanes)
      store(out, row, i,
            (load(in, row, i) - mean) * scale * _mm512_loadu_ps(weight + i) + _mm512_loadu_ps(bias + i));
  }
}

void add_branch(const Rows& x, const Rows& branch, const float* gain, const Rows& out) {
  for (Index row = 0; row < x.count; ++row) {
    for (Index i = 0; i < x.width; i += kLanes)
      store(out, row, i,
            load(x, row, i) + load(branch, row, i) * (gain != nullptr ? _mm512_loadu_ps(gain + i) : all(1)));
  }
}

void rotate(const Rows& in, const Rows& cos, const Rows& sin, Index first, Index pairs, const Rows& out) {
  for (Index row = 0; row < in.count; ++row) {
    const Index token = (first + row) % cos.count;
    for (Index group = 0; group < in.width; group += 2 * pairs) {
      for (Index i = group, j = group + pairs; i < group + pairs; i += kLanes, j += kLanes) {
        const Vector a = load(in, row, i), b = load(in, row, j);
        store(out, row, i, a * load(cos, token, i) + b * load(sin, token, i));
        store(out, row, j, b * load(cos, token, j) + a * load(sin, token, j));
      }
    }
  }
}

void pack_memory(const Rows& keys, const Rows& values, const Rows& packed_keys, const Rows& packed_values) {
  for (Index row = 0; row < packed_keys.count; row += 2) {
    for (Index i = 0; i < keys.width; i += kLanes) {
      Vector pair[2];
      for (Index j = 0; j < 2; ++j) {
        store(packed_keys, row + j, i, row + j < keys.count ? load(keys, row + j, i) : all(0));
        pair[j] = row + j < keys.count ? load(values, row + j, i) : all(0);
        if (!values.is_bf16) store(packed_values, row + j, i, pair[j]);
      }
      if (values.is_bf16) _mm512_storeu_ps(packed_values.row<Bf16>(row) + 2 * i, pair_up(pair[0], pair[1]));
    }
  }
}

void attend(const Rows& queries, const Rows& packed_keys, const Rows& packed_values, Index key_count,
            const Rows& out) {
  (queries.is_bf16 ? attend_in<true> : attend_in<false>)(queries, packed_keys, packed_values, key_count, out);
}

#ifdef __clang__
#pragma clang attribute pop
#endif

}  // namespace anyrig::nn::avx512

#endif
