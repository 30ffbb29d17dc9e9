#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/ply.hpp"
#include "map/records.hpp"
#include "vision/image.hpp"

namespace anyrig {

class Atlas;
class SideWindows;
class Store;
struct Map;

// Hears what is being done, and which share of it is. Returning false ends the search for depth early.
using DenseProgress = std::function<bool(const std::string& task, double share)>;

struct DenseOptions {
  std::function<std::optional<Image>()> next_image;  // the run's images once more, from the first
  DenseProgress proceed;                             // may be empty
};

// Finds the depth of the newest run's keyframes, with its final poses and calibration, and gives it to
// `keep`. The network may be null.
void map_depth(const Atlas& atlas, const Store& store, const DenseOptions& options, SideWindows* network,
               const std::function<void(SubmapDepth)>& keep);

// The depth of one group's keyframes, fused where they now are.
std::vector<ColouredPoint> surface_of(const Map& map, int group, const DenseProgress& progress);

}  // namespace anyrig
