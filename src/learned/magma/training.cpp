#include "learned/magma/training.hpp"

#include <opencv2/core.hpp>

#include "sim/random.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMaxViews = 20'000;  // which take 5 GB
constexpr std::size_t kMaxPartners = 16;
constexpr std::ptrdiff_t kReach = 500;  // in views, so that time grows only with a recording's length
constexpr double kLeastOverlap = 0.3;
constexpr int kImageSide = 196;  // what the small MAGMA looks at
constexpr int kCheckSide = 28;

// A view as seen from its recording.
struct Station {
  int view = 0;
  SE3 world_from_cam;
  cv::Mat1f depth;
  double scene = 0;  // the mean depth

  bool is_within(const SE3& other, double scenes, double angle_rad) const {
    return (other.translation() - world_from_cam.translation()).norm() < scenes * scene &&
           (world_from_cam.so3().inverse() * other.so3()).log().norm() < angle_rad;
  }
};

// As many as a keyframe has landmarks, which is all that MAGMA will be given when it is used.
std::vector<Vec3> sample_points(const cv::Mat1f& depth_m, const Lens& lens, sim::Random random) {
  constexpr int kSamples = 250;
  std::vector<Vec3> points;
  for (int i = 0; i < kSamples && !depth_m.empty(); ++i) {
    const int x = static_cast<int>(random.uniform(0, depth_m.cols)),
              y = static_cast<int>(random.uniform(0, depth_m.rows));
    const std::optional<Vec3> ray = lens.unproject(Vec2(x, y));
    if (ray && ray->z() > 0 && depth_m(y, x) > 0) points.emplace_back(*ray * (depth_m(y, x) / ray->z()));
  }
  return points;
}

// The share of the new view's points that the reference shows too.
double overlap(const MagmaMaterial& material, const Station& reference, const Station& newcomer) {
  const SE3 reference_from_new = reference.world_from_cam.inverse() * newcomer.world_from_cam;
  const std::vector<Vec3>& points = material.views[newcomer.view].points();
  const auto shows = [&](const Vec3& own) {
    const Vec3 point = reference_from_new * own;
    const std::optional<cv::Point> cell = material.views[reference.view].cell_of(point, kCheckSide);
    return cell && std::abs(point.z() / reference.depth(*cell) - 1) < 0.1;
  };
  return static_cast<double>(std::ranges::count_if(points, shows)) / static_cast<double>(points.size());
}

std::vector<MagmaPair> pairs_among(const MagmaMaterial& material, std::span<const Station> stations) {
  std::vector<MagmaPair> pairs;
  sim::Random random(stations.size());
  for (const Station& newcomer : stations) {
    const std::size_t first = pairs.size();
    const std::ptrdiff_t index = &newcomer - stations.data(),
                         start = std::max<std::ptrdiff_t>(index - kReach, 0);
    std::vector<const Station*> candidates;
    for (const Station& other : stations.first(std::min(index + kReach, std::ssize(stations))).subspan(start))
      if (&other != &newcomer && newcomer.is_within(other.world_from_cam, 1, 1.5))
        candidates.push_back(&other);
    while (!candidates.empty() && pairs.size() - first < kMaxPartners) {
      std::swap(candidates[random.bits() % candidates.size()], candidates.back());
      const Station& reference = *candidates.back();
      candidates.pop_back();
      if (overlap(material, reference, newcomer) >= kLeastOverlap)
        pairs.push_back(
            {reference.view, newcomer.view, newcomer.world_from_cam.inverse() * reference.world_from_cam});
    }
  }
  return pairs;
}

// Empty if the listener stopped it.
std::optional<std::vector<Station>> add_views(const LabelledRecording& recording, MagmaMaterial& material,
                                              const nn::TrainingListener& listener) {
  const Lens& lens = recording.rig.front().lens;
  const InputView square(lens, {kImageSide, kImageSide});
  std::vector<Station> stations;
  int frames = 0;
  for (const auto next = recording.open(); const std::optional<Image> image = next();) {
    if (image->camera != 0) continue;
    if (!listener.proceed("views of " + recording.name, ++frames, recording.frames)) return std::nullopt;
    const std::optional<SE3> pose = label_at(recording, image->time_ns);
    if (!pose || !image->depth_m || (!stations.empty() && stations.back().is_within(*pose, 0.05, 0.08)))
      continue;
    const cv::Mat pixels = image->pixels();
    if (pixels.empty()) continue;
    MagmaView view(square, pixels, sample_points(image->depth_m(), lens, sim::Random(material.views.size())));
    if (!view.is_usable()) continue;
    if (material.views.size() == kMaxViews)
      throw Error(recording.name + " brings the views past " + std::to_string(kMaxViews) +
                  "; train on fewer recordings");
    const cv::Mat1f depth = view.depth(kCheckSide);
    stations.push_back({static_cast<int>(material.views.size()), *pose, depth, cv::mean(depth)[0]});
    material.views.push_back(std::move(view));
  }
  return stations;
}

}  // namespace

std::optional<MagmaMaterial> gather_magma_material(std::span<const LabelledRecording> recordings,
                                                   const nn::TrainingListener& listener) {
  MagmaMaterial material;
  for (const LabelledRecording& recording : recordings) {
    const std::optional<std::vector<Station>> stations = add_views(recording, material, listener);
    if (!stations) return std::nullopt;
    if (stations->empty()) {
      throw Error(recording.name +
                  " has no frame with both depth and a pose; it needs a folder named depth, as "
                  "`anyrig simulate --depth` writes, its --depth-scale, and poses on the images' clock");
    }
    const std::vector<MagmaPair> pairs = pairs_among(material, *stations);
    if (pairs.empty())
      throw Error(
          recording.name +
          " has no two views whose depth and poses agree; check --depth-scale, and that the camera moves");
    const bool validates = recordings.size() > 1 && &recording == &recordings.back();
    std::ranges::copy(pairs, std::back_inserter(validates ? material.validation : material.training));
    material.fingerprint = fingerprint_of(material.fingerprint + fingerprint_of(recording) +
                                          std::to_string(stations->front().scene));
  }
  return material;
}

bool train_magma(std::span<const LabelledRecording> recordings, const std::filesystem::path& encoder,
                 const TrainingOptions& options, const nn::TrainingListener& listener) {
  const auto teach =
      reinterpret_cast<decltype(&anyrig_teach_magma)>(load_from_networks("anyrig_teach_magma"));
  const TrainingFolder folder(options);
  std::optional<MagmaMaterial> material = gather_magma_material(recordings, listener);
  if (!material) return false;
  material->fingerprint += fingerprint_of(std::filesystem::absolute(encoder).string());
  listener.report(std::to_string(material->views.size()) + " views give " +
                  std::to_string(material->training.size()) + " pairs to learn from");
  if (!teach(*material, encoder, options, folder, listener)) return false;
  listener.report("The model is " + folder.model().string());
  return true;
}

}  // namespace anyrig
