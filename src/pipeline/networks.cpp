#include "pipeline/networks.hpp"

#include "geometry/error.hpp"
#include "pipeline/place_model.hpp"

namespace anyrig {

void use_networks(const NetworkOptions& networks, SlamOptions& options) {
  use_place_model(networks, options);
  if (networks.odometry != "sparse" && !networks.model)
    throw Error("--odometry " + networks.odometry + " runs on a network; give its checkpoint with --model");
  if (networks.model) throw Error(*networks.model + ": this build can load no such model; drop --model");
  options.odometry = make_sparse_odometry;
}

}  // namespace anyrig
