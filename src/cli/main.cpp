// The command line's grammar. CLI11 is slow to compile, so no other file includes it.

#include <iostream>
#include <memory>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"

namespace anyrig {
namespace {

// Adds a subcommand that calls `function`, and returns it with the arguments that its options should fill.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, const std::string& name,
                                             const std::string& purpose, void (*function)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  return {*app.add_subcommand(name, purpose)->callback([=] { function(*arguments); }), *arguments};
}

void add_recording_options(CLI::App& command, RecordingOptions& options) {
  command.add_option("input", options.inputs, "One dataset folder, or one video or image folder per camera")
      ->type_name("PATH")
      ->required();
  command.add_option("--calib", options.calibration, "The cameras' calibration, such as a Kalibr camchain")
      ->type_name("FILE");
  command.add_option("--depth", options.depth, "A folder of camera 0's depth images")->type_name("DIR");
  command.add_option("--depth-scale", options.depth_units_per_m,
                     "Depth units per metre: 1000 for millimetres");
  command.add_option("--fps", options.fps, "Frame rate of images whose names are not times");
}

// anyrig run

// anyrig export

// anyrig info
void add_info(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "info", "Say how a recording or calibration is understood", info_command);
  add_recording_options(command, arguments.recording);
  command.add_flag("--json", arguments.json, "Print JSON");
}

// anyrig eval

// anyrig simulate

void add_commands(CLI::App& app) {
  // Making maps.

  // Looking at inputs and results.
  add_info(app);

  // Testing.
}

void run_command_line(int argc, char** argv) {
  CLI::App app("Trajectories and maps from any set of cameras.", "anyrig");
  app.set_version_flag("--version", "anyrig " ANYRIG_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) std::cout << app.help();
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    // A mistyped flag often makes a required one go missing too; the typo is the cause.
    const std::vector<std::string> unknown = app.remaining(true);
    const std::string problem = unknown.empty() ? error.what() : "unknown argument " + unknown[0];
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    throw std::runtime_error(problem + "; see `anyrig " + command + "--help`");
  }
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) {
  try {
    anyrig::run_command_line(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return anyrig::interrupted() ? 130 : 0;  // the shell's status for Ctrl-C
  } catch (const std::exception& error) {
    std::cerr << "anyrig: " << error.what() << '\n';
    return 1;
  }
}
