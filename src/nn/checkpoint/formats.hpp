#pragma once

#include <array>

#include "nn/checkpoint/checkpoint.hpp"
#include "nn/checkpoint/mapped_file.hpp"

namespace anyrig::nn {

struct ElementType {
  c10::ScalarType type;
  std::string_view safetensors, pytorch;
};

constexpr std::array<ElementType, 10> kElementTypes{{{at::kDouble, "F64", "Double"},
                                                     {at::kFloat, "F32", "Float"},
                                                     {at::kHalf, "F16", "Half"},
                                                     {at::kBFloat16, "BF16", "BFloat16"},
                                                     {at::kLong, "I64", "Long"},
                                                     {at::kInt, "I32", "Int"},
                                                     {at::kShort, "I16", "Short"},
                                                     {at::kChar, "I8", "Char"},
                                                     {at::kByte, "U8", "Byte"},
                                                     {at::kBool, "BOOL", "Bool"}}};

// Their errors say what is wrong; read_checkpoint adds the file's name.
Checkpoint read_safetensors(const MappedFile& file);
Checkpoint read_pytorch(const MappedFile& file);

}  // namespace anyrig::nn
