#include "learned/place_network.hpp"

namespace anyrig {

std::unique_ptr<PlaceNetwork> load_place_network(const NetworkChoice& choice) {
  const auto load =
      reinterpret_cast<decltype(&anyrig_load_place_network)>(load_from_networks("anyrig_load_place_network"));
  return std::unique_ptr<PlaceNetwork>(load(choice));
}

}  // namespace anyrig
