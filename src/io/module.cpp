#include "io/module.hpp"

#include <dlfcn.h>

#include "geometry/error.hpp"

namespace anyrig {

void* load_from_module(const char* module, const char* function, const std::string& failure,
                       const std::string& way_out) {
  // The loader looks along the run path of the file that holds this code: a program, or Python's extension.
  void* const library = dlopen(module, RTLD_NOW);
  void* const entry = library != nullptr ? dlsym(library, function) : nullptr;
  if (entry == nullptr) throw Error(failure + ": " + dlerror() + "; " + way_out);
  return entry;
}

}  // namespace anyrig
