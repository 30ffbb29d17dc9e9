// Usage: consumer RIG MAP INPUT... Prints how many frames have a pose.

#include <iostream>

#include "io/recording.hpp"
#include "pipeline/slam.hpp"

int main(int argc, char** argv) {
  anyrig::Recording recording({.inputs = {argv + 3, argv + argc}, .calibration = {argv[1]}});
  anyrig::Slam slam(recording.rig().value(), argv[2]);
  while (std::optional<anyrig::Image> image = recording.next()) slam.add(std::move(*image));
  std::cout << slam.finish().pieces.front().size() << '\n';
}
