#pragma once

#include "io/bags/bag.hpp"
#include "io/frame_source.hpp"

namespace anyrig::bags {

// A topic of images, and what its first messages show.
struct ImageTopic {
  Topic topic;
  std::string frame;
  cv::Size size;
  int depth = 0;          // OpenCV's, of each channel
  bool is_depth = false;  // rather than a camera's pictures
};

struct TopicChoice {
  std::vector<ImageTopic> cameras;
  std::optional<ImageTopic> depth;  // camera 0's
};

struct TopicWishes {
  std::vector<std::string> named;       // by the user
  std::vector<std::string> calibrated;  // for each camera of a given calibration: its topic, or nothing
};

// Throws Error if there are no cameras, or the user must choose.
TopicChoice choose_topics(const Bag& bag, const TopicWishes& wishes, Warnings& warnings);

// /left/image_raw for /left/image_raw/compressed.
std::string without_transport(const std::string& topic);

// /left for /left/image_raw/compressed: the name that the topics of one camera share.
std::string camera_of_topic(const std::string& topic);

bool is_rectified_topic(const std::string& topic);

// A topic's frames, at their header stamps: 8-bit pictures, or depth in metres. Depth is in millimetres if it
// is integers, and else in metres, unless `depth_units_per_m` says otherwise.
std::unique_ptr<FrameSource> open_topic(std::shared_ptr<const Bag> bag, const ImageTopic& topic, int number,
                                        std::optional<double> depth_units_per_m, Warnings& warnings);

// The first and last header stamps, or nothing if they cannot be read.
std::optional<std::pair<std::int64_t, std::int64_t>> time_span_ns(const Bag& bag, const Topic& topic);

}  // namespace anyrig::bags
