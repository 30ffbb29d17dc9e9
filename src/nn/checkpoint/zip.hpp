#pragma once

#include <map>
#include <string_view>

namespace anyrig::nn {

// The bytes of each file in an uncompressed ZIP archive, by name. Throws Error.
std::map<std::string_view, std::string_view> list_zip(std::string_view archive);

}  // namespace anyrig::nn
