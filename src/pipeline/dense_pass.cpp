#include "pipeline/dense_pass.hpp"

#include <algorithm>

#include <tbb/parallel_for.h>

#include "atlas/atlas.hpp"
#include "dense/depth_mapper.hpp"
#include "dense/surface.hpp"
#include "geometry/error.hpp"
#include "learned/network_depth.hpp"
#include "map/store.hpp"
#include "odometry/depth.hpp"

namespace anyrig {
namespace {

struct Exposure {
  const Keyframe* keyframe;
  std::size_t view;
  Image image;
  cv::Mat pixels;  // once they are decoded
};

// The images of a submap's keyframes, not yet decoded.
std::vector<Exposure> fetch_images(const Submap& submap, const DenseOptions& options) {
  std::vector<Exposure> exposures;
  for (const Keyframe& keyframe : submap.keyframes) {
    for (std::size_t view = 0; view < keyframe.views.size(); ++view) exposures.push_back({&keyframe, view});
  }
  for (std::size_t missing = exposures.size(); missing > 0;) {
    std::optional<Image> image = options.next_image();
    if (!image)
      throw Error(
          "the recording has lost images since they were tracked; leave it unchanged until --dense has "
          "finished");
    const auto wanted = std::ranges::find_if(exposures, [&](const Exposure& exposure) {
      const View& view = exposure.keyframe->views[exposure.view];
      return view.camera == image->camera && view.time_ns == image->time_ns;
    });
    if (wanted == exposures.end()) continue;
    wanted->image = std::move(*image);
    --missing;
  }
  return exposures;
}

std::vector<Shot::Guide> guides_of(const View& view, const Shot& shot, const Map& map) {
  constexpr double kMaxRelativeSigma = 0.25;
  const SE3 cam_from_world = shot.world_from_cam.inverse();
  std::vector<Shot::Guide> guides;
  for (const Observation& observation : view.observations) {
    const MapLandmark* const landmark = map.find(observation.landmark);
    if (landmark == nullptr || map.group_of(landmark->host) != shot.group) continue;
    const auto [point, sigma] = map.in_world(*landmark);
    if (!(sigma < kMaxRelativeSigma * point.inverse_distance)) continue;
    const Vec3f position = (cam_from_world * point.position()).cast<float>();
    guides.push_back({position.normalized(), 1 / position.norm()});
  }
  return guides;
}

DepthMap measured_depth(const DepthLookup& lookup, const Lens& lens, const Grid& grid, double units_per_m) {
  constexpr float kSigmaPerM = 0.004;  // depth cameras triangulate, so their noise is even in inverse range
  DepthMap depth(grid);
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const auto pixel = lens.project(bearing_of(grid, x, y).cast<double>());
      const float per_m =
          pixel && lens.contains(*pixel) ? lookup.inverse_range_per_m(pixel->cast<float>()) : 0;
      depth.set(x, y, static_cast<float>(per_m / units_per_m), per_m / kSigmaPerM);
    }
  }
  return depth;
}

// Without a picture if the image cannot be read.
Shot develop(Exposure& exposure, const Atlas& atlas, const Resampler& resampler) {
  auto& [keyframe, index, image, pixels] = exposure;
  pixels = image.pixels();
  if (pixels.empty()) return {};
  const Map& map = atlas.map();
  const Seat& seat = map.seats.at(keyframe->id);
  const Frame frame = atlas.poses_of_newest_run().in_world(*keyframe);
  const View& view = frame.views[index];
  Shot shot{.keyframe = keyframe->id,
            .camera = view.camera,
            .group = map.group_of(seat.node),
            .world_from_cam = frame.odom_from_rig * frame.rig_from_view(view),
            .keyframe_from_world = map.world_from(seat).inverse(),
            .fine = resampler.picture(pixels, image.mask),
            .bgr = resampler.colours(pixels)};
  shot.coarse = {halved(shot.fine.grid), halved(shot.fine.grey)};
  shot.guides = guides_of(view, shot, map);
  if (image.depth_m) {
    const Lens& lens = atlas.solution().rig[view.camera].lens;
    shot.measured =
        measured_depth(depth_of(image, lens, view, frame), lens, shot.coarse.grid, frame.units_per_m);
  }
  return shot;
}

// One pass for each camera that has a view of its own.
void consult(SideWindows& network, std::span<const Exposure> exposures, std::span<Shot> shots,
             const Rig& rig) {
  for (int camera = 0; camera < std::ssize(rig); ++camera) {
    std::vector<Shot*> own;
    std::vector<SideWindows::Photo> photos;
    for (std::size_t i = 0; i < shots.size(); ++i) {
      const auto& [keyframe, view, image, pixels] = exposures[i];
      if (image.camera != camera || pixels.empty() || (camera > 0 && !keyframe->views[view].place)) continue;
      own.push_back(&shots[i]);
      photos.push_back({camera, image.time_ns, &rig[camera].lens, pixels});
    }
    predict_depth(network, own, photos);
  }
}

}  // namespace

void map_depth(const Atlas& atlas, const Store& store, const DenseOptions& options, SideWindows* network,
               const std::function<void(SubmapDepth)>& keep) {
  std::vector<Resampler> resamplers;
  for (const Camera& camera : atlas.solution().rig) resamplers.emplace_back(camera.lens);
  DepthMapper mapper(keep);
  store.read(
      [&](const Record& record) {
        const auto* const submap = std::get_if<Submap>(&record);
        if (submap == nullptr || submap->keyframes.empty()) return;
        const double share = submap->keyframes.front().id / static_cast<double>(atlas.map().seats.size());
        if (options.proceed && !options.proceed("finding depth", share)) return;
        std::vector<Exposure> exposures = fetch_images(*submap, options);
        std::vector<Shot> shots(exposures.size());
        tbb::parallel_for(std::size_t{0}, shots.size(), [&](std::size_t i) {
          shots[i] = develop(exposures[i], atlas, resamplers[exposures[i].image.camera]);
        });
        if (network != nullptr) consult(*network, exposures, shots, atlas.solution().rig);
        std::erase_if(shots, [](const Shot& shot) { return shot.bgr.empty(); });
        mapper.add(std::move(shots));
      },
      /*last_run_only=*/true);
  mapper.finish();
}

std::vector<ColouredPoint> surface_of(const Map& map, int group, const DenseProgress& progress) {
  std::vector<PlacedSubmap> submaps;
  for (const SubmapDepth& depth : map.depths) {
    PlacedSubmap placed;
    for (const DepthImage& image : depth.images) {
      const auto seat = map.seats.find(image.keyframe);
      if (seat == map.seats.end())
        throw Error("the map has depth for a keyframe that it lacks; restore it from a copy, or run again");
      if (map.group_of(seat->second.node) == group) placed.push_back({&image, map.world_from(seat->second)});
    }
    if (!placed.empty()) submaps.push_back(std::move(placed));
  }
  const auto report = [&](double share) {
    if (progress) progress("fusing depth", share);
  };
  std::vector<ColouredPoint> cloud;
  fuse_surface(submaps, report).for_each([&](const Surfel& surfel) {
    const auto rgb = surfel.rgb.array().round().cast<std::uint8_t>().eval();
    cloud.push_back({surfel.position, {rgb[0], rgb[1], rgb[2]}, surfel.normal});
  });
  return cloud;
}

}  // namespace anyrig
