#include "nn/compute.hpp"

#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>

#include "nn/error.hpp"

// Only LLVM's and Intel's OpenMP have it.
extern "C" [[gnu::weak]] void kmp_set_blocktime(int milliseconds);

namespace anyrig::nn {
namespace {

c10::Device choose_device(const std::string& name) {
  if (name == "cpu") return c10::kCPU;
  const auto& cuda = at::detail::getCUDAHooks();
  const int count = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (name == "auto" && count == 0) return c10::kCPU;
  for (int i = 0; i < count; ++i) {
    if (name == "auto" || name == "cuda" || name == "cuda:" + std::to_string(i))
      return {c10::kCUDA, static_cast<c10::DeviceIndex>(i)};
  }
  if (name != "cuda" && !name.starts_with("cuda:"))
    throw Error("--device takes auto, cpu, cuda or cuda:N, not " + name);
  throw Error("--device " + name + ": LibTorch finds " + std::to_string(count) +
              " NVIDIA GPUs; use --device cpu, or see docs/models.md for a build with CUDA");
}

bool has_bf16(c10::Device device) {
  if (device.is_cuda()) return at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") != 0;
#else
  return false;
#endif
}

}  // namespace

Compute choose_compute(const std::string& device, const std::string& precision) {
  if (precision != "auto" && precision != "fp32" && precision != "bf16")
    throw Error("--precision takes auto, fp32 or bf16, not " + precision);
  const c10::Device chosen = choose_device(device);
  const bool halved = precision == "bf16" || (precision == "auto" && has_bf16(chosen));
  return {chosen, halved ? c10::kBFloat16 : c10::kFloat};
}

std::string describe(const Compute& compute) {
  return compute.device.str() + (compute.precision == c10::kFloat ? ", fp32" : ", bf16");
}

void use_threads(int count) {
  if (at::get_num_threads() != count) at::set_num_threads(count);
  // Idle threads would otherwise spin for 200 ms, on cores that tracking needs.
  if (kmp_set_blocktime != nullptr) kmp_set_blocktime(1);
}

}  // namespace anyrig::nn
