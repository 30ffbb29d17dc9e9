#pragma once

#include <memory>

#include "nn/checkpoint/checkpoint.hpp"
#include "nn/compute.hpp"

namespace anyrig::nn {

// How a seeded tensor's values are spread.
struct Spread {
  double mean = 0;
  double deviation = 1;
};

// Where a network gets its tensors: from a checkpoint, or made up from a seed. A network's constructor asks
// for each by name and shape, and so defines its format. Copies share one store; `weights / "blocks" / 3` is
// the part whose names begin with "blocks.3.".
class Weights {
 public:
  // `origin` names the checkpoint in errors.
  Weights(Checkpoint checkpoint, std::string origin, const Compute& compute = {});
  static Weights load(const std::filesystem::path& path, const Compute& compute = {});
  // A tensor's values follow from its name, its shape and the seed, on any machine.
  static Weights seeded(std::uint64_t seed, const Compute& compute = {});

  Weights operator/(std::string_view part) const;
  Weights operator/(Index part) const { return *this / std::to_string(part); }
  // For layers that need every digit.
  Weights in_fp32() const;
  // Tensors taken through the result require gradients, and are listed by parameters().
  Weights trainable(bool learns = true) const;
  Weights frozen() const { return trainable(false); }

  const Compute& compute() const { return compute_; }
  bool is_seeded() const;
  const std::string& origin() const;

  // In fp32, on the device. Throws Error if it is missing, has another shape, or is not finite.
  Tensor get(std::string_view name, at::IntArrayRef shape, Spread seeded = {}) const;

  // What the checkpoint says of the network's form. Seeded weights answer with the last argument.
  // Whether there is a tensor or a part of this name.
  bool has(std::string_view name, bool seeded = false) const;
  Index size(std::string_view name, int axis, Index seeded) const;
  // How many parts "name.0", "name.1", ... there are.
  Index count(std::string_view name, Index seeded) const;
  // A number that no shape tells. It is kept in the metadata; published checkpoints lack it.
  Index setting(std::string_view name, Index published, Index seeded) const;
  Metadata& metadata() const;

  // Accepts without use the tensors whose names start so; `*` stands for any run of characters.
  void ignore(std::string_view start) const;
  // Throws Error if a tensor was neither taken nor ignored. Call it once the network is built.
  void check_all_used() const;

  // Both cover the whole store, under full names.
  NamedTensors parameters() const;
  // The tensors that were taken, as they are now.
  Checkpoint checkpoint() const;

 private:
  struct Store;

  std::string full_name(std::string_view name) const { return prefix_ + std::string(name); }

  std::shared_ptr<Store> store_;
  Compute compute_;
  std::string prefix_;
  bool trainable_ = false;
};

// Uniformly spread, on the CPU. Also serves as input to tests.
Tensor seeded_tensor(std::string_view name, at::IntArrayRef shape, Spread spread = {},
                     std::uint64_t seed = 0);

}  // namespace anyrig::nn
