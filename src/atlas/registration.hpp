#pragma once

#include <variant>

#include "map/records.hpp"

namespace anyrig {

// How do these old keyframes sit against these new ones, and on what evidence?
class Registration {
 public:
  // The old side is a keyframe and this many on either side of it.
  static constexpr int kOldRadius = 2;

  virtual ~Registration() = default;

  // The loop joins the first of the old keyframes, in whose frame they all are, to the last of the current
  // ones.
  virtual std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const = 0;
};

// Matches descriptors, finds a pose that the matches agree on, then adjusts both halves of the window
// together.
class MatchingRegistration : public Registration {
 public:
  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override;
};

}  // namespace anyrig
