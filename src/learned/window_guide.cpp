#include "learned/window_guide.hpp"

#include <algorithm>
#include <cmath>

#include "calibration/scale_rectification.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// A network relates only cameras that see something together.
std::optional<int> assistant_of(const Rig& rig) {
  constexpr double kMinCosine = 0.8;
  for (int camera = 1; camera < std::ssize(rig); ++camera) {
    const SE3& mount = rig[camera].rig_from_cam;
    if (mount.rotationMatrix()(2, 2) > kMinCosine && !mount.translation().isZero()) return camera;
  }
  return std::nullopt;
}

// Rigid cameras keep their place. Returns the mountings that do, or none unless they are most.
std::vector<SE3> steady(std::vector<SE3> mountings) {
  constexpr double kMaxScatter = 0.3;
  if (mountings.empty()) return {};
  Vec3 typical;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> values(mountings.size());
    std::ranges::transform(mountings, values.begin(),
                           [&](const SE3& own) { return own.translation()[axis]; });
    typical[axis] = median(std::move(values));
  }
  const std::size_t strays = std::erase_if(mountings, [&](const SE3& own) {
    return (own.translation() - typical).norm() > kMaxScatter * typical.norm();
  });
  return strays < mountings.size() ? mountings : std::vector<SE3>();
}

}  // namespace

WindowGuide::WindowGuide(std::shared_ptr<GeometryNetwork> network, Rig rig, bool finds_calibration,
                         const WindowOptions& options)
    : network_(std::move(network)),
      given_(std::move(rig)),
      options_(options),
      assistant_(assistant_of(given_)),
      chain_(network_->habits().keeps_scale) {
  if (finds_calibration) calibration_.emplace(given_);
  const cv::Size size = network_->input_size({given_[0].lens.width(), given_[0].lens.height()});
  for (const int camera : {0, assistant_.value_or(0)}) views_.try_emplace(camera, given_[camera].lens, size);
  const GeometryNetwork::Habits habits = network_->habits();
  overlap_ = std::max<std::size_t>(1, habits.overlap / views_.size());
  length_ = usual_length_ = std::max(overlap_ + 2, habits.views / views_.size());
  network_->reset();
}

std::vector<GuidedPose> WindowGuide::add(const Capture& capture, bool is_keyframe) {
  Station station;
  for (const Image& image : capture) {
    saw_depth_images_ |= static_cast<bool>(image.depth_m);
    const bool is_tested = calibration_ && image.camera == 0;
    const bool is_shown = is_keyframe && views_.contains(image.camera);
    const cv::Mat pixels = is_tested || is_shown ? image.pixels() : cv::Mat();
    if (pixels.empty()) continue;
    if (is_tested) calibration_->add_image(pixels, image.mask);
    if (is_shown) station.push_back({{image.camera, image.time_ns, views_.at(image.camera).render(pixels)}});
  }
  if (is_keyframe) stations_.push_back(std::move(station));
  std::vector<GuidedPose> poses;
  while (stations_.size() >= length_) run_window(poses);
  return poses;
}

std::vector<GuidedPose> WindowGuide::finish() {
  std::vector<GuidedPose> poses;
  while (stations_.size() > std::max<std::size_t>(answered_, 1)) run_window(poses);
  return poses;
}

void WindowGuide::run_window(std::vector<GuidedPose>& poses) {
  const std::size_t count = std::min(length_, stations_.size());
  std::vector<Slot*> slots;
  for (std::size_t i = 0; i < count; ++i) {
    for (Slot& slot : stations_[i]) slots.push_back(&slot);
  }
  const auto outputs = ask_network(slots, count);
  if (!outputs) return;

  for (std::size_t i = answered_; i < count; ++i) poses.push_back({stations_[i].front().input.time_ns});
  ++windows_;
  if (is_sane(*outputs, slots.size())) {
    place(slots, *outputs, std::span(poses).last(count - answered_));
  } else {
    ++insane_windows_;
    chain_.cut();
    network_->reset();
  }
  answered_ = std::min(overlap_, count);
  stations_.erase(stations_.begin(), stations_.begin() + static_cast<std::ptrdiff_t>(count - answered_));
}

// Empty if the window of `count` keyframes did not fit, and the next try will be shorter.
std::optional<std::vector<GeometryNetwork::Output>> WindowGuide::ask_network(std::span<Slot* const> slots,
                                                                             std::size_t count) {
  try {
    std::vector<GeometryNetwork::Encoding> encodings;
    for (Slot* const slot : slots) {
      if (!slot->encoding) slot->encoding = network_->encode(slot->input);
      encodings.push_back(slot->encoding);
    }
    return network_->advance(encodings, static_cast<int>(overlap_ * views_.size()));
  } catch (const OutOfMemory& error) {
    if (count <= overlap_ + 1) {
      throw Error("the network has too little memory even for a window of " + std::to_string(count) +
                  " keyframes; free the GPU, or use --device cpu or a smaller model: " + error.what());
    }
    length_ = std::max(overlap_ + 1, count * 2 / 3);
    for (std::size_t i = length_; i < count; ++i) {
      for (Slot& slot : stations_[i]) slot.encoding = nullptr;
    }
    return std::nullopt;
  }
}

std::vector<PosedPicture> WindowGuide::develop(std::span<Slot* const> slots,
                                               std::span<const GeometryNetwork::Output> outputs) {
  if (calibration_) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const int camera = slots[i]->input.camera;
      calibration_->add_zoom(camera, std::sqrt(outputs[i].intrinsics.fx * outputs[i].intrinsics.fy) /
                                         views_.at(camera).pinhole().fx);
    }
    calibration_->search();
  }
  std::vector<PosedPicture> pictures;
  for (const Slot* const slot : slots) {
    Intrinsics pinhole = views_.at(slot->input.camera).pinhole();
    if (calibration_) pinhole.fy = pinhole.fx *= calibration_->zoom(slot->input.camera);
    pictures.push_back({std::move(pinhole), slot->input.bgr});
  }
  adopt_outputs(pictures, outputs, options_.corrects_poses);
  return pictures;
}

std::optional<double> WindowGuide::measure_metre(std::span<Slot* const> slots,
                                                 std::span<const PosedPicture> pictures) {
  if (!assistant_ || (has_metre_ && !options_.rectifies_scale)) return std::nullopt;
  Trajectory primary, assistant;
  for (std::size_t i = 0; i < slots.size(); ++i)
    (slots[i]->input.camera == 0 ? primary : assistant)
        .push_back({slots[i]->input.time_ns, pictures[i].window_from_cam});
  const std::vector<SE3> mountings = steady(mountings_of(primary, assistant));
  const double spacing = given_[*assistant_].rig_from_cam.translation().norm();
  const std::optional<double> scale = rectifying_scale(mountings, spacing);
  if (!scale) return std::nullopt;
  for (const SE3& mounting : calibration_ ? mountings : std::vector<SE3>())
    calibration_->add_mounting(*assistant_, Similarity{SE3(), *scale} * mounting);
  has_metre_ = true;
  return scale;
}

// `poses` are those of the window's last keyframes.
void WindowGuide::place(std::span<Slot* const> slots, std::span<const GeometryNetwork::Output> outputs,
                        std::span<GuidedPose> poses) {
  const std::vector<PosedPicture> pictures = develop(slots, outputs);
  std::vector<PosedPicture> primary;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i]->input.camera == 0) primary.push_back(pictures[i]);
  }
  const WindowChain::Link link = chain_.add(primary, answered_, measure_metre(slots, pictures));
  for (std::size_t i = answered_; i < primary.size(); ++i) {
    GuidedPose& pose = poses[i - answered_];
    pose.odom_from_rig = link.odom_from_window * primary[i].window_from_cam;
    pose.starts_anew = link.starts_anew && i == answered_;
    pose.scale_source = link.is_metric ? ScaleSource::kStereo : ScaleSource::kUnobservable;
    pose.inverse_range = [picture = primary[i], scale = static_cast<float>(link.odom_from_window.scale)](
                             const Vec3& bearing) { return picture.inverse_range(bearing) / scale; };
    pose.is_doubtful = i > 0 && compare_pictures(primary[i], primary[i - 1]) == Support::kContradicts;
  }
}

std::vector<std::string> WindowGuide::warnings() const {
  std::vector<std::string> warnings;
  if (length_ < usual_length_) {
    warnings.push_back("the network ran out of memory, so its windows were shortened from " +
                       std::to_string(usual_length_) + " keyframes to " + std::to_string(length_));
  }
  if (insane_windows_ > 0) {
    warnings.push_back("the network gave impossible numbers for " + std::to_string(insane_windows_) + " of " +
                       std::to_string(windows_) + " windows, which count as lost tracking");
  }
  if (assistant_ && !has_metre_) {
    warnings.push_back("the network did not find camera " + std::to_string(*assistant_) +
                       " in a steady place beside camera 0, so it gave no scale" +
                       (calibration_ ? ", and its mount in rig.yaml means nothing" : ""));
  }
  if (views_.size() < given_.size() || saw_depth_images_) {
    warnings.push_back("--odometry window used only the images of camera 0" +
                       (assistant_ ? " and camera " + std::to_string(*assistant_) : "") +
                       "; the sparse odometry uses all cameras and depth images");
  }
  return warnings;
}

}  // namespace anyrig
