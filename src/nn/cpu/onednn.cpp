#include "nn/cpu/onednn.hpp"

#include <ATen/Config.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace anyrig::nn::onednn {
namespace {

// They are registered by name, and have no header.
c10::IValue call(const char* name, std::vector<c10::IValue> stack) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, "").callBoxed(stack);
  return stack.front();
}

c10::IValue optional(const Tensor& tensor) { return tensor.defined() ? c10::IValue(tensor) : c10::IValue(); }
c10::IValue both_axes(Index value) { return std::vector<Index>{value, value}; }
c10::IValue no_scalars() { return c10::List<std::optional<at::Scalar>>(); }

}  // namespace

bool serves(const Tensor& weight) {
#if AT_MKLDNN_ENABLED() && defined(__x86_64__)
  return weight.is_cpu() &&
         (weight.scalar_type() == at::kFloat || call("mkldnn::_is_mkldnn_bf16_supported", {}).toBool());
#else
  return weight.is_mkldnn();
#endif
}

Tensor pack_linear(const Tensor& weight) {
  constexpr Index kUsualRows = 1024;
  return call("mkldnn::_reorder_linear_weight", {weight, kUsualRows}).toTensor();
}

Tensor linear(const Tensor& x, const Tensor& packed, const Tensor& bias, const char* activation) {
  return call("mkldnn::_linear_pointwise", {x, packed, optional(bias), activation, no_scalars(), "none"})
      .toTensor();
}

Tensor pack_convolution(const Tensor& weight, Index stride, Index padding) {
  const std::vector<Index> usual_input{1, weight.size(1), 64, 64};
  return call("mkldnn::_reorder_convolution_weight",
              {weight, both_axes(padding), both_axes(stride), both_axes(1), 1, usual_input})
      .toTensor();
}

Tensor convolution(const Tensor& x, const Tensor& packed, const Tensor& bias, Index stride, Index padding,
                   const char* activation) {
  return call("mkldnn::_convolution_pointwise",
              {x, packed, optional(bias), both_axes(padding), both_axes(stride), both_axes(1), 1, activation,
               no_scalars(), "none"})
      .toTensor();
}

}  // namespace anyrig::nn::onednn
