#include "nn/catalogue.hpp"

#include <iterator>
#include <sstream>

#include "nn/models/depth_anything.hpp"
#include "nn/models/loger.hpp"
#include "nn/models/magma.hpp"
#include "nn/models/places.hpp"
#include "nn/models/vggt.hpp"
#include "nn/rig/stream_rig.hpp"

namespace anyrig::nn {
namespace {

constexpr Architecture kArchitectures[] = {
    {"da3", "model.cam_dec", "tiny small base large", build_depth_anything},
    {"loger", "ttt_layers", "tiny star-tiny large star-large", build_loger},
    {"vggt", "aggregator.global_blocks", "tiny large", build_vggt},
    {"omega", "aggregator.inter_frame_blocks", "tiny large", build_vggt_omega},
    {"magma", "mv_dec_blocks1", "tiny large", build_magma},
    {"streamrig", "resampler.latents", "tiny small large", build_stream_rig},
    {"megaloc", "aggregator.agg", "tiny base", build_megaloc},
    {"salad", "aggregator.dust_bin", "tiny base", build_salad},
    {"dinov2", "patch_embed", "tiny small base large", build_dinov2},
    {"dinov2", "embeddings.patch_embeddings", "", build_dinov2},
};

std::vector<std::string> sizes_of(const Architecture& architecture) {
  std::istringstream sizes{std::string(architecture.sizes)};
  return {std::istream_iterator<std::string>(sizes), {}};
}

}  // namespace

std::string seedable_networks() {
  std::string names;
  for (const Architecture& architecture : kArchitectures) {
    for (const std::string& size : sizes_of(architecture))
      names += c10::str(names.empty() ? "" : " ", architecture.name, '-', size);
  }
  return names;
}

const Architecture& architecture_of(const Weights& weights) {
  for (const Architecture& architecture : kArchitectures)
    if (weights.has(architecture.mark)) return architecture;
  throw Error(weights.origin() + " holds no network that anyrig knows; see docs/models.md for those it does");
}

std::unique_ptr<Network> seed_network(const std::string& name, const Weights& seeded) {
  for (const Architecture& architecture : kArchitectures) {
    for (const std::string& size : sizes_of(architecture))
      if (name == c10::str(architecture.name, '-', size)) return architecture.build(seeded, size);
  }
  throw Error("there is no network named " + name + "; choose from " + seedable_networks());
}

std::unique_ptr<Network> load_network(const Weights& weights) {
  std::unique_ptr<Network> network = architecture_of(weights).build(weights, "");
  weights.check_all_used();
  return network;
}

}  // namespace anyrig::nn
