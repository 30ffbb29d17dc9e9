#include "nn/weights.hpp"

#include <charconv>
#include <cmath>
#include <set>
#include <span>

#include <ATen/ops/empty.h>
#include <fnmatch.h>

#include "nn/error.hpp"

namespace anyrig::nn {

struct Weights::Store {
  // Seeded tensors are made again when they are saved, so that a large network is not held twice.
  struct Recipe {
    std::vector<Index> shape;
    Spread spread;
  };

  Checkpoint checkpoint;
  std::string origin;
  std::optional<std::uint64_t> seed;
  std::map<std::string, Recipe> taken;
  std::set<std::string> ignored;
  NamedTensors parameters;

  [[noreturn]] void refuse(const std::string& fault) const {
    throw Error(origin + ": " + fault + "; see docs/models.md for the checkpoints that can be used");
  }

  const Tensor& stored(const std::string& name) const {
    const auto found = checkpoint.tensors.find(name);
    if (found == checkpoint.tensors.end()) refuse("tensor " + name + " is missing");
    return found->second;
  }

  Tensor make(const std::string& name, const Recipe& recipe) const {
    if (seed) return seeded_tensor(name, recipe.shape, recipe.spread, *seed);
    const Tensor& tensor = stored(name);
    if (tensor.sizes() != at::IntArrayRef(recipe.shape)) {
      refuse(
          c10::str("tensor ", name, " has shape ", tensor.sizes(), ", not ", at::IntArrayRef(recipe.shape)));
    }
    Tensor values = tensor.to(at::kFloat).contiguous();
    if (!std::isfinite(values.sum().item<float>())) refuse("tensor " + name + " is not finite");
    return values;
  }
};

Weights::Weights(Checkpoint checkpoint, std::string origin, const Compute& compute)
    : store_(std::make_shared<Store>(Store{std::move(checkpoint), std::move(origin)})), compute_(compute) {}

Weights Weights::load(const std::filesystem::path& path, const Compute& compute) {
  return {read_checkpoint(path), path.string(), compute};
}

Weights Weights::seeded(std::uint64_t seed, const Compute& compute) {
  Weights weights({}, "seeded weights", compute);
  weights.store_->seed = seed;
  return weights;
}

Weights Weights::operator/(std::string_view part) const {
  Weights inner = *this;
  if (!part.empty()) inner.prefix_ = full_name(part) + '.';
  return inner;
}

Weights Weights::in_fp32() const {
  Weights exact = *this;
  exact.compute_.precision = at::kFloat;
  return exact;
}

Weights Weights::trainable(bool learns) const {
  Weights learning = *this;
  learning.trainable_ = learns;
  return learning;
}

bool Weights::is_seeded() const { return store_->seed.has_value(); }
const std::string& Weights::origin() const { return store_->origin; }
Metadata& Weights::metadata() const { return store_->checkpoint.metadata; }
NamedTensors Weights::parameters() const { return store_->parameters; }

Tensor Weights::get(std::string_view name, at::IntArrayRef shape, Spread seeded) const {
  const std::string full = full_name(name);
  if (const auto shared = store_->parameters.find(full); shared != store_->parameters.end())
    return shared->second;
  const Store::Recipe recipe{shape.vec(), seeded};
  Tensor tensor = store_->make(full, recipe).to(compute_.device);
  store_->taken[full] = recipe;
  if (!trainable_) return tensor;
  return store_->parameters[full] = tensor.clone().requires_grad_();
}

bool Weights::has(std::string_view name, bool seeded) const {
  if (is_seeded()) return seeded;
  const NamedTensors& tensors = store_->checkpoint.tensors;
  const std::string part = full_name(name) + '.';
  const auto first = tensors.lower_bound(part);
  return tensors.contains(full_name(name)) || (first != tensors.end() && first->first.starts_with(part));
}

Index Weights::size(std::string_view name, int axis, Index seeded) const {
  if (is_seeded()) return seeded;
  const Tensor& tensor = store_->stored(full_name(name));
  if (axis >= tensor.dim() || axis < -tensor.dim() || tensor.numel() == 0)
    store_->refuse(c10::str("tensor ", full_name(name), " has the unexpected shape ", tensor.sizes()));
  return tensor.size(axis);
}

Index Weights::count(std::string_view name, Index seeded) const {
  if (is_seeded()) return seeded;
  const Weights list = *this / name;
  Index count = 0;
  while (list.has(std::to_string(count))) ++count;
  if (count == 0) store_->refuse("the tensors " + list.prefix_ + "0.* are missing");
  return count;
}

Index Weights::setting(std::string_view name, Index published, Index seeded) const {
  if (is_seeded()) metadata()[full_name(name)] = std::to_string(seeded);
  const auto found = metadata().find(full_name(name));
  if (found == metadata().end()) return published;
  const std::string_view text = found->second;
  Index value = 0;
  if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
      failure != std::errc() || end != text.end())
    store_->refuse("the setting " + found->first + " is not a whole number");
  return value;
}

void Weights::ignore(std::string_view start) const { store_->ignored.insert(full_name(start) + '*'); }

void Weights::check_all_used() const {
  for (const auto& entry : store_->checkpoint.tensors) {
    const std::string& name = entry.first;
    const auto covers = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    };
    if (!store_->taken.contains(name) && std::ranges::none_of(store_->ignored, covers))
      store_->refuse("tensor " + name + " is no part of this network");
  }
}

Checkpoint Weights::checkpoint() const {
  Checkpoint now{{}, metadata()};
  for (const auto& [name, recipe] : store_->taken) {
    const auto trained = store_->parameters.find(name);
    now.tensors[name] = trained != store_->parameters.end() ? trained->second.detach().cpu().clone()
                                                            : store_->make(name, recipe);
  }
  return now;
}

Tensor seeded_tensor(std::string_view name, at::IntArrayRef shape, Spread spread, std::uint64_t seed) {
  // FNV-1a of the name starts SplitMix64.
  std::uint64_t state = 0xcbf29ce484222325 + seed;
  for (const unsigned char letter : name) state = (state ^ letter) * 0x100000001b3;
  const double reach = std::sqrt(3.0) * spread.deviation;
  Tensor tensor = at::empty(shape, at::kFloat);
  for (float& value : std::span(tensor.data_ptr<float>(), tensor.numel())) {
    std::uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    value = static_cast<float>(spread.mean + reach * static_cast<std::int32_t>(bits >> 32) * 0x1p-31);
  }
  return tensor;
}

}  // namespace anyrig::nn
