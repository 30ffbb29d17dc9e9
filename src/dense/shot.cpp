#include "dense/shot.hpp"

#include <algorithm>
#include <cmath>

namespace anyrig {

double Shot::share_seen_of(const Shot& other) const {
  const Sophus::SE3f this_from_other = from(other).cast<float>();
  const auto is_seen = [&](const Guide& guide) {
    const Vec2f cell = cell_of(coarse.grid, this_from_other * Vec3f(guide.bearing / guide.inverse_range));
    return contains(coarse.grid, cell) && !std::isnan(coarse.grey(cvRound(cell.y()), cvRound(cell.x())));
  };
  return static_cast<double>(std::ranges::count_if(other.guides, is_seen)) /
         static_cast<double>(std::max<std::size_t>(other.guides.size(), 1));
}

}  // namespace anyrig
