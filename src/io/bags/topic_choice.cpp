#include <algorithm>
#include <set>

#include "geometry/error.hpp"
#include "io/bags/image_message.hpp"
#include "io/bags/image_topics.hpp"
#include "io/layouts/file_names.hpp"
#include "io/text.hpp"

namespace anyrig::bags {
namespace {

constexpr std::size_t kMaxImageTopics = 64;

bool mentions(const std::string& topic, std::string_view word) {
  return lower_case(topic).find(word) != std::string::npos;
}

std::string list_of(const std::vector<Topic>& topics) {
  std::string text;
  for (const Topic& topic : topics)
    text += (text.empty() ? "" : ", ") + topic.name + " (" + std::to_string(topic.messages) + " images)";
  return text;
}

std::vector<Topic> image_topics(const Bag& bag) {
  std::vector<Topic> topics = bag.topics_of(kImageType);
  std::ranges::copy(bag.topics_of(kCompressedImageType), std::back_inserter(topics));
  if (topics.empty())
    throw Error(bag.name() + " has no whole message of " + kImageType + " or " + kCompressedImageType +
                "; record the cameras' topics");
  std::ranges::sort(topics, {}, [](const Topic& topic) { return natural_key(topic.name); });
  return topics;
}

// ROS 1 often leaves out the leading slash. A name also stands for its compressed form.
const Topic* find_topic(const std::vector<Topic>& topics, const std::string& name) {
  const auto rooted = [](const std::string& text) { return text.starts_with('/') ? text : '/' + text; };
  const auto topic = std::ranges::find_if(topics, [&](const Topic& candidate) {
    return rooted(candidate.name) == rooted(name) ||
           rooted(without_transport(candidate.name)) == rooted(name);
  });
  return topic != topics.end() ? &*topic : nullptr;
}

// Throws Error if none of its first messages can be decoded.
ImageTopic look_at(const Bag& bag, const Topic& topic) {
  constexpr int kTries = 32;
  Cursor cursor = bag.read(topic);
  for (std::int64_t left = std::min<std::int64_t>(kTries, topic.messages);;) {
    try {
      const auto [frame, pixels] = decode_image(cursor().value_or(Message()), topic, bag.place_of(topic));
      if (pixels.depth() != CV_8U && pixels.depth() != CV_16U && pixels.type() != CV_32FC1)
        throw Error(bag.place_of(topic) +
                    " holds signed or floating-point pictures; record them with 8 or 16 bits");
      const bool is_depth =
          pixels.type() == CV_32FC1 || (pixels.type() == CV_16UC1 && mentions(topic.name, "depth"));
      return {topic, frame, pixels.size(), pixels.depth(), is_depth};
    } catch (const Error&) {
      if (--left == 0) throw;
    }
  }
}

TopicChoice choose_named(const Bag& bag, const std::vector<Topic>& topics,
                         const std::vector<std::string>& names) {
  TopicChoice choice;
  std::set<const Topic*> taken;
  for (const std::string& name : names) {
    const Topic* const topic = find_topic(topics, name);
    if (topic == nullptr)
      throw Error(bag.name() + " has no images on " + name + "; choose from " + list_of(topics));
    if (!taken.insert(topic).second) throw Error(topic->name + " is named twice; give each topic once");
    const ImageTopic seen = look_at(bag, *topic);
    if (seen.is_depth && choice.depth) throw Error("--topics names two of depth; keep that of camera 0");
    (seen.is_depth ? choice.depth.emplace() : choice.cameras.emplace_back()) = seen;
  }
  if (choice.cameras.empty())
    throw Error("--topics names only depth; add its camera from " + list_of(topics));
  return choice;
}

// All that can be read, but of a topic that was recorded both raw and compressed only the first.
std::vector<ImageTopic> look_at_all(const Bag& bag, const std::vector<Topic>& topics, Warnings& warnings) {
  if (topics.size() > kMaxImageTopics)
    throw Error(bag.name() + " has " + std::to_string(topics.size()) +
                " topics of images; choose with --topics");
  std::vector<ImageTopic> seen;
  for (const Topic& topic : topics) {
    if (!seen.empty() && without_transport(topic.name) == without_transport(seen.back().topic.name)) continue;
    try {
      seen.push_back(look_at(bag, topic));
    } catch (const Error& problem) {
      if (seen.empty() && &topic == &topics.back()) throw;
      warnings.add(std::string("left out ") + problem.what());
    }
  }
  return seen;
}

// As for left and right, or cam0 and cam1; but nothing says whether front comes before back.
bool order_is_evident(const std::vector<ImageTopic>& cameras) {
  std::set<std::string> patterns;
  for (const ImageTopic& camera : cameras) {
    std::string name = lower_case(camera.topic.name);
    std::erase_if(name, [](unsigned char c) { return std::isdigit(c) != 0; });
    for (std::size_t at = 0; (at = name.find("right")) != std::string::npos;) name.replace(at, 5, "left");
    patterns.insert(name);
  }
  return patterns.size() == 1;
}

void check_unambiguous(const Bag& bag, const std::vector<Topic>& topics,
                       const std::vector<ImageTopic>& cameras, bool is_calibrated) {
  std::set<std::string> distinct;
  for (const ImageTopic& camera : cameras) distinct.insert(camera_of_topic(camera.topic.name));
  const char* const doubt = cameras.empty()                    ? " has no pictures that can be read"
                            : distinct.size() < cameras.size() ? " has several topics of one camera"
                            : is_calibrated && !order_is_evident(cameras)
                                ? " does not say which topic is which camera of the calibration"
                                : nullptr;
  if (doubt != nullptr)
    throw Error(bag.name() + doubt + "; name the cameras in order with --topics, from " + list_of(topics));
}

}  // namespace

std::string without_transport(const std::string& topic) {
  const std::size_t slash = topic.rfind('/');
  return slash != std::string::npos && slash > 0 && topic.substr(slash).starts_with("/compressed")
             ? topic.substr(0, slash)
             : topic;
}

std::string camera_of_topic(const std::string& topic) {
  std::string name = without_transport(topic);
  const std::size_t last = name.rfind('/') + 1;
  const bool names_a_camera = mentions(name.substr(last), "left") || mentions(name.substr(last), "right") ||
                              name.find_first_of("0123456789", last) != std::string::npos;
  if (!name.substr(last).starts_with("image") || names_a_camera) return name;
  return name.substr(0, std::max<std::size_t>(last, 1) - 1);
}

bool is_rectified_topic(const std::string& topic) {
  return mentions(topic, "_rect") || mentions(topic, "/rect");
}

TopicChoice choose_topics(const Bag& bag, const TopicWishes& wishes, Warnings& warnings) {
  const std::vector<Topic> topics = image_topics(bag);
  if (!wishes.named.empty()) return choose_named(bag, topics, wishes.named);

  const std::vector<ImageTopic> seen = look_at_all(bag, topics, warnings);
  const auto absent = std::ranges::find_if(
      wishes.calibrated, [&](const std::string& name) { return find_topic(topics, name) == nullptr; });
  TopicChoice choice;
  if (absent != wishes.calibrated.begin()) {
    choice = choose_named(bag, topics, {wishes.calibrated.begin(), absent});
  } else {
    std::ranges::remove_copy_if(seen, std::back_inserter(choice.cameras), &ImageTopic::is_depth);
    check_unambiguous(bag, topics, choice.cameras, !wishes.calibrated.empty());
  }

  for (const ImageTopic& depth : seen) {
    if (!depth.is_depth || choice.depth) continue;
    if (depth.frame == choice.cameras[0].frame && depth.size == choice.cameras[0].size) choice.depth = depth;
  }
  const auto unused = std::ranges::find_if(seen, &ImageTopic::is_depth);
  if (!choice.depth && unused != seen.end()) {
    warnings.add(
        "left out the depth on " + unused->topic.name +
        ", whose frame or size is not camera 0's; if it is registered to that camera, add it to --topics");
  }
  return choice;
}

}  // namespace anyrig::bags
