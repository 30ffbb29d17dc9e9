#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/recording_options.hpp"

// Each command is a plain struct, which main.cpp fills from the command line, and a function in a file of its
// own, which throws Error on failure.
namespace anyrig {

// anyrig run

// anyrig export

// anyrig info
struct InfoArguments {
  RecordingOptions recording;  // its inputs may be calibration files instead
  bool json = false;
};
void info_command(const InfoArguments& arguments);

// anyrig eval

// anyrig simulate

}  // namespace anyrig
