#pragma once

#include <optional>
#include <vector>

#include "learned/posed_picture.hpp"

namespace anyrig {

// Puts one window after another into the odometry's frame and unit, by the keyframes that they share.
class WindowChain {
 public:
  struct Link {
    Similarity odom_from_window;
    bool starts_anew = false;
    bool is_metric = false;
  };

  // With `keeps_scale`, the network's unit is trusted to stay the same.
  explicit WindowChain(bool keeps_scale) : keeps_scale_(keeps_scale) {}

  // Takes the primary camera's pictures, of which the first `shared` were the last of the window before.
  Link add(std::vector<PosedPicture> pictures, std::size_t shared, std::optional<double> metres_per_unit);

  // The next window has nothing to hold on to.
  void cut() { last_.clear(); }

 private:
  std::optional<Similarity> attach(std::span<const PosedPicture> shared, std::optional<double> scale) const;

  bool keeps_scale_;
  std::vector<PosedPicture> last_;
  Link link_;  // of those
};

}  // namespace anyrig
