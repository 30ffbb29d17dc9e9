#pragma once

#include <numbers>

namespace anyrig {

constexpr double kDegree = std::numbers::pi / 180;  // in radians

}  // namespace anyrig
