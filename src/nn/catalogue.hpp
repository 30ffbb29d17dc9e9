#pragma once

#include "nn/error.hpp"
#include "nn/network.hpp"
#include "nn/weights.hpp"

namespace anyrig::nn {

struct Architecture {
  std::string_view name;
  // A tensor or part by which its checkpoints are told from those of later entries.
  std::string_view mark;
  // The sizes that it can be seeded in, separated by spaces. "tiny" is for tests.
  std::string_view sizes;
  // The size matters only to seeded weights.
  std::unique_ptr<Network> (*build)(const Weights& weights, std::string_view size);
};

// The names that seed_network takes, separated by spaces.
std::string seedable_networks();

// These throw Error if there is none.
const Architecture& architecture_of(const Weights& weights);
// Builds "da3-small" and the like from seeded weights, which then hold its checkpoint.
std::unique_ptr<Network> seed_network(const std::string& name, const Weights& seeded);

// Builds whichever network the weights belong to, and checks that it uses them all.
std::unique_ptr<Network> load_network(const Weights& weights);

// The same, for a Model such as GeometryModel. `role` says in an error what was wanted.
template <typename Model>
std::unique_ptr<Model> load_as(const Weights& weights, const std::string& role) {
  std::unique_ptr<Network> network = load_network(weights);
  if (dynamic_cast<Model*>(network.get()) == nullptr) {
    throw Error(weights.origin() + " holds " + std::string(architecture_of(weights).name) +
                ", which is not " + role + "; see docs/models.md");
  }
  return std::unique_ptr<Model>(dynamic_cast<Model*>(network.release()));
}

}  // namespace anyrig::nn
