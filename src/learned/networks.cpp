#include "learned/networks.hpp"

#include "io/module.hpp"

namespace anyrig {

void* load_from_networks(const char* function) {
  return load_from_module("libanyrig_learned.so", function, "a model needs the networks' module",
                          "build it with `make build`");
}

}  // namespace anyrig
