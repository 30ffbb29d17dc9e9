#include "learned/geometry_network.hpp"

namespace anyrig {

std::shared_ptr<GeometryNetwork> load_geometry_network(const NetworkChoice& choice) {
  std::shared_ptr<GeometryNetwork> network;
  reinterpret_cast<decltype(&anyrig_load_geometry)>(load_from_networks("anyrig_load_geometry"))(choice,
                                                                                                network);
  return network;
}

}  // namespace anyrig
