#include "learned/networks.hpp"

#include <dlfcn.h>

#include "io/module.hpp"

namespace anyrig {

void* load_from_networks(const char* function) {
  constexpr const char* kModule = "libanyrig_learned.so";
  // LibTorch must bind to its own BLAS and OpenMP, not to OpenCV's, whose BLAS is the slow reference one.
  dlopen(kModule, RTLD_NOW | RTLD_DEEPBIND);
  return load_from_module(kModule, function, "a model needs the networks' module",
                          "build it with `make build`");
}

}  // namespace anyrig
