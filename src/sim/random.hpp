#pragma once

#include <cstdint>

namespace anyrig::sim {

// SplitMix64. Unlike the standard distributions, it gives the same numbers with every library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // An independent sequence that depends only on this one's state and the key.
  Random fork(std::int64_t key) const {
    return Random(Random(Random(state_).bits() + static_cast<std::uint64_t>(key)).bits());
  }

  std::uint64_t bits() {
    std::uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  bool chance(double probability) { return uniform(0, 1) < probability; }

  double sign() { return chance(0.5) ? 1 : -1; }

  // Nearly normal with unit variance, and cheap enough for every pixel: the sum of four 14-bit numbers.
  float normal() {
    const auto sum = static_cast<int>(((bits() & 0x3fff3fff3fff3fff) * 0x0001000100010001) >> 48);
    return static_cast<float>(sum - 32766) * (1 / 9459.3F);
  }

 private:
  std::uint64_t state_;
};

}  // namespace anyrig::sim
