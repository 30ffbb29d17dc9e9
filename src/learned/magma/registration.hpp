#pragma once

#include <optional>

#include "atlas/registration.hpp"
#include "learned/magma/network.hpp"

namespace anyrig {

// MAGiSt3R's registration. MAGMA says where the new keyframes' points lie among the old ones', and a
// similarity is fitted to that. It is believed if landmarks then match where it puts them, which also makes
// it exact, or else if it passes the checks of window_check.hpp.
class MagmaRegistration : public Registration {
 public:
  explicit MagmaRegistration(std::shared_ptr<MagmaNetwork> network) : network_(std::move(network)) {}

  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override;

  // The network's answer before any check, as Loop::old_from_new. Empty if its points fit no pose.
  std::optional<Similarity> guess(const Submap& old, const Submap& current) const;

 private:
  std::shared_ptr<MagmaNetwork> network_;
};

}  // namespace anyrig
