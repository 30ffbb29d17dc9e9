#pragma once

#include <filesystem>
#include <string>

#include "geometry/error.hpp"

namespace anyrig {

// Which weights to run, and where.
struct NetworkChoice {
  std::filesystem::path weights;
  std::string device = "auto";     // auto, cpu, cuda or cuda:N
  std::string precision = "auto";  // auto, fp32 or bf16
};

// The device's memory ran out. The network is unharmed, and fewer images at once may fit.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

// Loads the networks' module, and LibTorch with it, and finds an extern "C" function in it. Throws Error.
void* load_from_networks(const char* function);

}  // namespace anyrig
