#include "pipeline/picture_restorer.hpp"

#include <algorithm>
#include <map>

#include "geometry/error.hpp"
#include "learned/picture.hpp"
#include "pipeline/source.hpp"

namespace anyrig {
namespace {

bool lacks_picture(const View& view) { return view.place && view.picture.empty(); }

}  // namespace

void PictureRestorer::check(const Record& record) {
  if (const auto* const start = std::get_if<RunStart>(&record)) {
    run_ = *start;
    recording_.reset();
  }
  const auto* const submap = std::get_if<Submap>(&record);
  const auto lacks_any = [](const Keyframe& keyframe) {
    return std::ranges::any_of(keyframe.views, lacks_picture);
  };
  if (recording_ || submap == nullptr || std::ranges::none_of(submap->keyframes, lacks_any)) return;
  try {
    recording_ = reopen(run_);
  } catch (const Error& error) {
    throw Error(std::string("--model needs the images of a run that was made without one: ") + error.what());
  }
}

void PictureRestorer::apply(Record& record) {
  check(record);
  auto* const submap = std::get_if<Submap>(&record);
  if (submap == nullptr) return;
  std::map<std::pair<TimeNs, int>, View*> wanted;
  for (Keyframe& keyframe : submap->keyframes) {
    for (View& view : keyframe.views)
      if (lacks_picture(view)) wanted[{view.time_ns, view.camera}] = &view;
  }
  while (!wanted.empty()) {
    const std::optional<Image> image = recording_->next();
    if (!image || image->time_ns > wanted.begin()->first.first)
      throw Error(run_.source.inputs.front() +
                  " lacks an image that the run saw; put the original recording back");
    const auto found = wanted.extract({image->time_ns, image->camera});
    const cv::Mat pixels = found ? image->pixels() : cv::Mat();
    if (!pixels.empty()) attach_picture(*found.mapped(), run_.rig[image->camera].lens, pixels);
  }
}

}  // namespace anyrig
