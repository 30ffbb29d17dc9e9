#pragma once

#include <nlohmann/json_fwd.hpp>

#include "fleet/messages.hpp"
#include "geometry/trajectory.hpp"

namespace anyrig::fleet {

struct UplinkStatus {
  std::string problem;      // why nothing gets through just now, or empty
  bool is_refused = false;  // for good
  std::size_t records = 0;
  std::size_t delivered = 0;  // safe on the server's disk
  std::size_t mapped = 0;
  bool is_delivered = false;  // the map is complete, and the server has all of it
  std::size_t bytes_sent = 0;
  // For Slam's estimates of the same piece, common_from_rig = common_from_odom * odom_from_rig.
  std::optional<CommonFrame> frame;
  std::optional<TimedPose> pose;  // common_from_rig of the newest keyframe in the map

  nlohmann::ordered_json summary() const;
};

}  // namespace anyrig::fleet
