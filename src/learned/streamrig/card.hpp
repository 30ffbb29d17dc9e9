#pragma once

#include <map>
#include <string>

#include "geometry/rig.hpp"

namespace anyrig {

// How a StreamRig model is to be run. A trained model keeps this in its metadata.
struct StreamRigCard {
  static constexpr int kMaxBlock = 4096;

  int cameras = 0;
  int block = 0;         // rigs from one anchor to the next, both counted
  TimeNs period_ns = 0;  // between the rigs that it is shown
  bool long_history = false;
  // If its front end is not told the calibration: what rig_signature() gave in training.
  std::vector<double> signature;

  // Without metadata, the settings of the published model with that many cameras. Throws Error.
  static StreamRigCard read(const std::map<std::string, std::string>& metadata, int cameras,
                            const std::string& origin);
  std::map<std::string, std::string> metadata() const;

  // Throws Error if the model cannot serve these square views. The names are for its message.
  void check(const Rig& pinholes, const std::string& model, const std::string& recording) const;
};

// Each view's focal length and pose.
std::vector<double> rig_signature(const Rig& pinholes);

}  // namespace anyrig
