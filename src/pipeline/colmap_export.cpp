#include "pipeline/colmap_export.hpp"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "atlas/map.hpp"
#include "geometry/error.hpp"
#include "io/image_file.hpp"
#include "io/text.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/source.hpp"

namespace anyrig {
namespace {

std::vector<PinholeView> views_covering(const Rig& rig, int camera) {
  try {
    return PinholeView::covering(rig[camera].lens);
  } catch (const Error& problem) {
    throw Error("camera " + std::to_string(camera) + ": " + problem.what());
  }
}

// Trainers sort images by name, and some cannot follow folders.
std::string image_name(const SparseModel::Shot& shot, const std::string& tag, std::size_t view,
                       std::size_t view_count) {
  constexpr std::size_t kDigits = 19;
  std::string time = std::to_string(shot.time_ns);
  time.insert(0, kDigits - std::min(kDigits, time.size()), '0');
  const std::string side = view_count > 1 ? std::string(1, static_cast<char>('a' + view)) : "";
  return "cam" + std::to_string(shot.camera) + side + tag + "_" + time + ".jpg";
}

}  // namespace

ColmapExport::ColmapExport(const SparseModel& sparse, const Map& map, std::span<const int> cameras) {
  for (const SparseModel::Point& point : sparse.points) model_.points.push_back({point.position, point.rgb});
  for (const SparseModel::Station& station : sparse.stations) {
    if (station.run < map.first_open_run) continue;
    Footage& footage = footage_[station.run];
    if (!footage.recording) {
      footage = open(map.runs[station.run], cameras);
      if (map.is_merged) footage.tag = "_run" + std::to_string(station.run);
    }
    for (const SparseModel::Shot& shot : station.shots) add_images(shot, footage);
  }
  drop_lone_features();
  if (std::ranges::all_of(model_.images,
                          [](const ColmapModel::Image& image) { return image.features.empty(); })) {
    throw Error(
        "no point shows in two of the newest run's keyframes, so there is no COLMAP model; export a run in "
        "which these cameras move through new ground");
  }
}

ColmapExport::Footage ColmapExport::open(RunStart run, std::span<const int> cameras) {
  run.clock_offsets_s.clear();  // shots are on their cameras' own clocks
  Footage footage{.recording = reopen(run), .views_of = std::vector<std::vector<int>>(run.rig.size())};
  for (int camera = 0; camera < std::ssize(run.rig); ++camera) {
    if (!cameras.empty() && std::ranges::count(cameras, camera) == 0) continue;
    for (PinholeView& view : views_covering(run.rig, camera)) {
      footage.views_of[camera].push_back(static_cast<int>(views_.size()));
      model_.cameras.push_back(view.pinhole());
      views_.push_back(std::move(view));
    }
  }
  return footage;
}

std::string ColmapExport::write(const std::filesystem::path& folder) {
  create_folder(folder / kColmapImages);
  for (auto& [run, footage] : footage_) write_images(footage, folder / kColmapImages);
  create_folder(folder / kColmapModel);
  write_colmap(folder / kColmapModel, model_);

  double total_px = 0;
  double count = 0;
  for (const ColmapModel::Image& image : model_.images) {
    for (const ColmapModel::Feature& feature : image.features) total_px += model_.error_px(image, feature);
    count += static_cast<double>(image.features.size());
  }
  return "The COLMAP model has " + std::to_string(model_.images.size()) +
         " images, and a mean reprojection error of " + format_fixed(total_px / count, 2) + " px.";
}

void ColmapExport::add_images(const SparseModel::Shot& shot, Footage& footage) {
  const std::vector<int>& indices = footage.views_of[shot.camera];
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const PinholeView& view = views_[indices[i]];
    ColmapModel::Image image{image_name(shot, footage.tag, i, indices.size()), indices[i],
                             (shot.world_from_cam * SE3(view.cam_from_view(), Vec3::Zero())).inverse()};
    for (const SparseModel::Sighting& sighting : shot.sightings) {
      const std::optional<Vec2> pixel = view.pixel_of(sighting.pixel.cast<double>());
      if (pixel && model_.error_px(image, {sighting.point, *pixel}) < SparseModel::kMaxErrorPx)
        image.features.push_back({sighting.point, *pixel});
    }
    footage.unwritten[{shot.camera, shot.time_ns}].push_back(static_cast<int>(model_.images.size()));
    model_.images.push_back(std::move(image));
  }
}

// COLMAP's tools expect at least two images of every point.
void ColmapExport::drop_lone_features() {
  std::vector<int> counts(model_.points.size());
  for (const ColmapModel::Image& image : model_.images) {
    for (const ColmapModel::Feature& feature : image.features) ++counts[feature.point];
  }
  for (ColmapModel::Image& image : model_.images)
    std::erase_if(image.features,
                  [&](const ColmapModel::Feature& feature) { return counts[feature.point] < 2; });
}

void ColmapExport::write_images(Footage& footage, const std::filesystem::path& folder) {
  while (!footage.unwritten.empty()) {
    const std::optional<Image> source = footage.recording->next();
    if (!source) break;
    const auto wanted = footage.unwritten.find({source->camera, source->time_ns});
    const cv::Mat pixels = wanted == footage.unwritten.end() ? cv::Mat() : source->pixels();
    if (pixels.empty()) continue;
    for (const int index : wanted->second) {
      const ColmapModel::Image& image = model_.images[index];
      cv::Mat picture = views_[image.camera].render(pixels);
      // Trainers take three channels for granted.
      if (picture.channels() == 1) cv::cvtColor(picture, picture, cv::COLOR_GRAY2BGR);
      write_picture(folder / image.name, picture);
    }
    footage.unwritten.erase(wanted);
  }
  if (footage.unwritten.empty()) return;
  const auto [camera, time_ns] = footage.unwritten.begin()->first;
  throw Error(footage.recording->streams()[camera].source.string() + " no longer has a readable image at " +
              format_ns_as_seconds(time_ns) + " s, which the run saw; put the original recording back");
}

}  // namespace anyrig
