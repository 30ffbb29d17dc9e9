#pragma once

#include "atlas/atlas.hpp"
#include "map/store.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

// What the newest run of a stored map came to.
inline Results load_results(const std::filesystem::path& map_path) {
  const Store store = Store::open(map_path);
  Atlas atlas;
  load_atlas(map_path, store, atlas);
  return results_of(atlas, store);
}

}  // namespace anyrig
