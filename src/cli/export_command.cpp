#include <iostream>

#include "cli/commands.hpp"
#include "pipeline/export.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

void export_command(const ExportArguments& arguments) {
  for (const std::string& line : export_map(map_path_of(arguments.run), arguments.output, arguments.options))
    std::cout << line << '\n';
}

}  // namespace anyrig
