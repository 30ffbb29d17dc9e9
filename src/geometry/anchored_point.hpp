#pragma once

#include "geometry/similarity.hpp"

namespace anyrig {

// The point anchor + direction / inverse_distance, which may lie at infinity.
struct AnchoredPoint {
  Vec3 anchor = Vec3::Zero();
  Vec3 direction = Vec3::UnitZ();  // unit
  double inverse_distance = 0;

  // The vector from `centre` to the point, times the inverse distance.
  Vec3 seen_from(const Vec3& centre) const { return direction + inverse_distance * (anchor - centre); }

  double inverse_distance_from(const Vec3& centre) const {
    return inverse_distance / seen_from(centre).norm();
  }

  Vec3 position() const { return anchor + direction / inverse_distance; }
};

inline AnchoredPoint operator*(const Similarity& target_from_source, const AnchoredPoint& point) {
  return {target_from_source * point.anchor, target_from_source.rigid.so3() * point.direction,
          point.inverse_distance / target_from_source.scale};
}

}  // namespace anyrig
