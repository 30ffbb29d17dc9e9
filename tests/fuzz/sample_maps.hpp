#pragma once

#include "fleet/synthetic_map.hpp"

namespace anyrig::fuzz {

// Short lists of records with every kind among them.
inline std::vector<std::vector<Record>> sample_maps() {
  std::vector<Record> with_loop = fleet::synthetic_map(1, 2, /*landmark_count=*/14);
  with_loop.insert(with_loop.end() - 1,
                   {Loop{0, 5, {SE3::transZ(2.5)}, Mat7::Identity(), {{0, 14}}}, Rejection{1, 4}});
  std::vector<Record> merged = fleet::synthetic_map(2, 1, /*landmark_count=*/2);
  merged.insert(merged.end(),
                {SubmapDepth{{{0, SE3(), {4, 3, 2}, "cells"}}}, Merge{1}, Record(merged.back())});
  return {with_loop, merged};
}

}  // namespace anyrig::fuzz
