#include "learned/side_windows.hpp"

#include <algorithm>
#include <map>

#include "learned/picture.hpp"

namespace anyrig {

std::vector<PosedPicture> SideWindows::pose(std::span<const Photo> photos) {
  if (photos.empty() || std::ranges::any_of(photos, [](const Photo& photo) { return photo.pixels.empty(); }))
    return {};
  const cv::Size size = network_->input_size({photos.back().lens->width(), photos.back().lens->height()});
  std::map<const Lens*, InputView> views;
  std::vector<PosedPicture> pictures;
  for (const Photo& photo : photos) {
    const InputView& view = views.try_emplace(photo.lens, *photo.lens, size).first->second;
    pictures.push_back({view.pinhole(), view.render(photo.pixels)});
  }

  const std::scoped_lock lock(mutex_);
  try {
    std::vector<GeometryNetwork::Encoding> encodings;
    encodings.reserve(photos.size());
    for (std::size_t i = 0; i < photos.size(); ++i)
      encodings.push_back(encode({photos[i].camera, photos[i].time_ns, pictures[i].bgr}));
    const std::vector<GeometryNetwork::Output> outputs = network_->infer(encodings);
    if (!is_sane(outputs, photos.size())) return {};
    adopt_outputs(pictures, outputs);
    return pictures;
  } catch (const OutOfMemory&) {
    cache_.clear();
    ++skipped_;
    return {};
  }
}

// Consecutive loop windows share most of their images.
GeometryNetwork::Encoding SideWindows::encode(const GeometryNetwork::Input& input) {
  constexpr std::size_t kCacheSize = 12;
  const std::size_t key =
      std::hash<std::string_view>()({input.bgr.ptr<char>(), input.bgr.total() * input.bgr.elemSize()});
  const auto found = std::ranges::find(cache_, key, [](const auto& entry) { return entry.first; });
  if (found != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, found);
  } else {
    if (cache_.size() == kCacheSize) cache_.pop_back();
    cache_.emplace_front(key, network_->encode(input));
  }
  return cache_.front().second;
}

std::vector<std::string> SideWindows::warnings() const {
  const std::scoped_lock lock(mutex_);
  if (skipped_ == 0) return {};
  return {
      "the network ran out of memory on " + std::to_string(skipped_) +
      " windows for loops, lost stretches or depth, which were left out; free the GPU, or use --device cpu"};
}

SideWindows::Photo photo_of(const View& view, const Rig& rig) {
  return {view.camera, view.time_ns, &rig[view.camera].lens, picture_of(view)};
}

}  // namespace anyrig
