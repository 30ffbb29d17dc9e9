#pragma once

#include <string>

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

namespace anyrig::nn {

// Where a network runs, and the numbers in which it multiplies matrices. Sums along its residual path, norms
// and results are always fp32.
struct Compute {
  c10::Device device = c10::kCPU;
  c10::ScalarType precision = c10::kFloat;
};

// `device` is auto, cpu, cuda or cuda:N. `precision` is auto, fp32 or bf16; auto is bf16 where the hardware
// has it.
Compute choose_compute(const std::string& device, const std::string& precision);

// Such as "cpu, bf16".
std::string describe(const Compute& compute);

// For the networks that the calling thread runs.
void use_threads(int count);

}  // namespace anyrig::nn
