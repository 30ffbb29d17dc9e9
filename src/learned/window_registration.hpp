#pragma once

#include "atlas/registration.hpp"
#include "learned/side_windows.hpp"

namespace anyrig {

// The cameras, old and new, whose pictures look most alike.
std::optional<std::pair<int, int>> choose_cameras(const Keyframe& old, const Keyframe& current);

// CLoSeR's loop-conditioned window: one pass of a network over old and new keyframes together.
class WindowRegistration : public Registration {
 public:
  explicit WindowRegistration(std::shared_ptr<SideWindows> windows) : windows_(std::move(windows)) {}

  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override;

 private:
  std::shared_ptr<SideWindows> windows_;
};

// Matching is quicker than a network and more exact, so the network is asked only where matching fails, and
// only if the keyframes have pictures. A run asks about each of its keyframes, of which every `stride`th is
// enough.
class MatchingFirst : public Registration {
 public:
  MatchingFirst(std::shared_ptr<const Registration> network, int stride)
      : network_(std::move(network)), stride_(stride) {}

  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override;

 private:
  std::shared_ptr<const Registration> network_;
  KeyframeId stride_;
};

}  // namespace anyrig
