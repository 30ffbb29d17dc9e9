#include <iostream>

#include "cli/commands.hpp"
#include "io/text.hpp"

namespace anyrig {

void info_command(const InfoArguments& arguments) {
  for (const auto& path : arguments.recording.inputs) std::cout << read_rows(path).size() << " rows\n";
}

}  // namespace anyrig
