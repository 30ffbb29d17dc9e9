#pragma once

#include <string>

namespace anyrig {

// Loads a module from beside the program, for good, and finds a function in it. If it cannot, throws an Error
// of `failure`, the cause and `way_out`.
void* load_from_module(const char* module, const char* function, const std::string& failure,
                       const std::string& way_out);

}  // namespace anyrig
