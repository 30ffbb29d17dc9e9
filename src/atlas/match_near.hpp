#pragma once

#include "atlas/registration.hpp"

namespace anyrig {

// MatchingRegistration from a guess, under which each landmark appears within `error_rad` of its match.
std::variant<Loop, RejectionReason> match_near(const Submap& old, const Submap& current,
                                               const Similarity& old_from_new, double error_rad);

}  // namespace anyrig
