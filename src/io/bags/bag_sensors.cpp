#include <algorithm>

#include "geometry/error.hpp"
#include "io/bags/bag_calibration.hpp"
#include "io/sensors.hpp"

namespace anyrig {
namespace {

using bags::ImageTopic;

// Cameras go by their topics if the calibration knows them all, and else by their order.
std::vector<int> numbers_of(const std::vector<ImageTopic>& cameras,
                            const std::vector<std::string>& calibrated) {
  std::vector<int> by_topic;
  std::vector<int> by_order;
  for (const ImageTopic& camera : cameras) {
    const auto entry =
        std::ranges::find(calibrated, bags::without_transport(camera.topic.name), bags::without_transport);
    if (entry != calibrated.end()) by_topic.push_back(static_cast<int>(entry - calibrated.begin()));
    by_order.push_back(static_cast<int>(by_order.size()));
  }
  return by_topic.size() == cameras.size() ? by_topic : by_order;
}

void check_same_clock(const bags::Bag& bag, const std::vector<ImageTopic>& cameras, Warnings& warnings) {
  if (cameras.size() == 1) return;
  const auto first = time_span_ns(bag, cameras[0].topic);
  for (const ImageTopic& camera : std::span(cameras).subspan(1)) {
    const auto own = time_span_ns(bag, camera.topic);
    if (!first || !own || (first->first <= own->second && own->first <= first->second)) continue;
    warnings.add("the header stamps on " + cameras[0].topic.name + " and " + camera.topic.name +
                 " do not overlap, so they cannot be tracked together; choose one with --topics");
  }
}

}  // namespace

Sensors open_bag(const RecordingOptions& options, const std::optional<Calibration>& given, Decoder& decoder,
                 Warnings& warnings) {
  if (options.depth) throw Error("--depth is for folders of images; name a bag's depth among its --topics");
  if (options.fps) warnings.add("--fps has no effect, since the frames carry their own times");
  const auto bag = std::make_shared<const bags::Bag>(options.inputs, decoder, warnings);

  bags::TopicWishes wishes{options.topics};
  if (given)
    std::ranges::transform(given->cameras, std::back_inserter(wishes.calibrated), &CalibratedCamera::topic);
  const bags::TopicChoice choice = choose_topics(*bag, wishes, warnings);
  check_camera_count(choice.cameras.size());
  if (options.depth_units_per_m && !choice.depth)
    throw Error("--depth-scale needs depth images; add their topic to --topics");
  check_same_clock(*bag, choice.cameras, warnings);

  Sensors sensors{bag->kind()};
  const std::vector<int> numbers = numbers_of(choice.cameras, wishes.calibrated);
  for (const ImageTopic& camera : choice.cameras) {
    sensors.cameras.push_back(
        open_topic(bag, camera, numbers[sensors.topics.size()], std::nullopt, warnings));
    sensors.topics.push_back(camera.topic.name);
  }
  if (choice.depth) {
    sensors.depth_m = open_topic(bag, *choice.depth, 0, options.depth_units_per_m, warnings);
    sensors.topics.push_back(choice.depth->topic.name);
  }
  if (wants_own_calibration(options) && !options.side_by_side)
    sensors.calibration = calibration_in(*bag, choice.cameras, options.calibration_unit, warnings);
  return sensors;
}

}  // namespace anyrig
