#include "io/bags/bag_calibration.hpp"

#include "io/bags/message_reader.hpp"
#include "io/pose_matrix.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig::bags {
namespace {

// The first message of each topic of CameraInfo that holds a calibration.
struct Info {
  std::string topic;
  std::string frame;
  CameraInfo camera;
};

std::vector<Info> read_infos(const Bag& bag) {
  std::vector<Info> infos;
  for (const Topic& topic : bag.topics_of("sensor_msgs/CameraInfo")) {
    const Cursor cursor = bag.read(topic);
    std::optional<Message> message = cursor();
    while (message && message->read(Message::kWhole).view.empty()) message = cursor();
    if (!message) continue;
    MessageReader in(message->read(Message::kWhole), topic.is_cdr, bag.place_of(topic));
    Info info{topic.name, in.header().frame, {bag.place_of(topic)}};
    CameraInfo& camera = info.camera;
    for (double* side : {&camera.height, &camera.width}) *side = in.count();
    camera.distortion_model = in.text();
    camera.d = in.doubles(in.count());
    camera.k = in.doubles(9);
    camera.r = in.doubles(9);
    camera.p = in.doubles(12);
    for (double& binning : camera.binning) binning = in.count();
    for (const int field : {0, 1, 3, 2}) camera.roi[field] = in.count();
    if (camera.k[0] != 0)
      infos.push_back(std::move(info));  // drivers publish zeros until they are calibrated
  }
  return infos;
}

// By ROS's convention for names, or else by a frame that only one has.
const Info* info_for(const ImageTopic& camera, const std::vector<Info>& infos) {
  const std::string own = camera_of_topic(camera.topic.name);
  for (const std::string& name : {own + "/camera_info", own + "camera_info"}) {
    if (const auto info = std::ranges::find(infos, name, &Info::topic); info != infos.end()) return &*info;
  }
  if (camera.frame.empty() || std::ranges::count(infos, camera.frame, &Info::frame) != 1) return nullptr;
  return &*std::ranges::find(infos, camera.frame, &Info::frame);
}

class StaticFrames {
 public:
  struct Placed {
    std::string root;
    SE3 root_from_frame;
  };

  explicit StaticFrames(const Bag& bag) : place_(bag.name() + ":/tf_static") {
    for (const Topic& topic : bag.topics_of("tf2_msgs/TFMessage")) {
      if (!topic.name.ends_with("tf_static")) continue;
      const Cursor cursor = bag.read(topic);
      // It is latched: each publisher sends it once, and some then repeat it for ever.
      for (int i = 0; i < kMaxMessages; ++i) {
        const Bytes bytes = cursor().value_or(Message()).read(Message::kWhole);
        if (!bytes.view.empty()) add(MessageReader(bytes, topic.is_cdr, place_));
      }
    }
  }

  Placed place(const std::string& frame) const {
    Placed placed{frame};
    for (std::size_t steps = 0; links_.contains(placed.root); ++steps) {
      if (steps == links_.size()) throw Error(place_ + " has a cycle above " + frame + "; give --calib");
      const Link& link = links_.at(placed.root);
      placed = {link.parent,
                pose_from_quaternion(link.pose, place_ + ", " + placed.root) * placed.root_from_frame};
    }
    return placed;
  }

 private:
  static constexpr int kMaxMessages = 100;

  struct Link {
    std::string parent;
    std::vector<double> pose;
  };

  void add(MessageReader in) {
    for (std::uint32_t count = in.count(); count > 0; --count) {
      const std::string parent = in.header().frame;
      const std::string child = in.frame();
      links_[child] = {parent, in.doubles(7)};
    }
  }

  std::string place_;
  std::map<std::string, Link> links_;
};

// A link's x points forward, and tf does not say how the optical frame lies in it.
bool may_be_optical(const std::string& frame) {
  return !frame.empty() && (!frame.ends_with("link") || frame.find("optical") != std::string::npos);
}

void check_baseline(const CalibratedCamera& right, double projected_m, const SE3& left_from_right) {
  const double measured_m = left_from_right.translation().norm();
  if (measured_m == 0 || std::abs(measured_m - projected_m) <= 0.01 + 0.05 * projected_m) return;
  throw Error(right.place + ": the baseline of " + format_fixed(projected_m, 3) + " m in P contradicts the " +
              format_fixed(measured_m, 3) + " m in /tf_static; give the true calibration with --calib");
}

// Cameras come in with the bodies of their pairs, and leave with one body. False if some cannot be placed.
bool place_cameras(std::vector<CalibratedCamera>& cameras, const std::vector<ImageTopic>& topics,
                   const StaticFrames& frames) {
  const std::vector<CalibratedCamera> given = cameras;
  const StaticFrames::Placed first = frames.place(topics[0].frame);
  cameras[0].body_from_cam = SE3();
  for (std::size_t i = 1; i < cameras.size(); ++i) {
    const StaticFrames::Placed own = frames.place(topics[i].frame);
    const auto partner =
        std::ranges::find_if(given.begin(), given.begin() + i,
                             [&](const CalibratedCamera& other) { return form_a_pair(other, given[i]); });
    if (const std::size_t j = partner - given.begin(); j < i) {
      const SE3 partner_from_cam = partner->body_from_cam->inverse() * *given[i].body_from_cam;
      const StaticFrames::Placed other = frames.place(topics[j].frame);
      if (other.root == own.root)
        check_baseline(given[i], partner_from_cam.translation().norm(),
                       other.root_from_frame.inverse() * own.root_from_frame);
      cameras[i].body_from_cam = *cameras[j].body_from_cam * partner_from_cam;
    } else if (own.root == first.root && topics[i].frame != topics[0].frame &&
               may_be_optical(topics[0].frame) && may_be_optical(topics[i].frame)) {
      cameras[i].body_from_cam = first.root_from_frame.inverse() * own.root_from_frame;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Calibration> calibration_in(const Bag& bag, const std::vector<ImageTopic>& cameras,
                                          const std::optional<std::string>& unit, Warnings& warnings) {
  const std::vector<Info> infos = read_infos(bag);
  if (infos.empty()) return std::nullopt;
  Calibration calibration{"CameraInfo"};
  for (const ImageTopic& camera : cameras) {
    const Info* const info = info_for(camera, infos);
    if (info == nullptr) {
      warnings.add("the bag's calibration was not used, as " + camera.topic.name +
                   " has no CameraInfo; give --calib, or leave it out with --topics");
      return std::nullopt;
    }
    calibration.cameras.push_back(camera_of(info->camera));
  }
  if (cameras.size() > 1 && !place_cameras(calibration.cameras, cameras, StaticFrames(bag))) {
    warnings.add(
        "the bag's calibration was not used, as neither a stereo pair's projection matrices nor /tf_static "
        "join the cameras' optical frames; give --calib, or choose one camera with --topics");
    return std::nullopt;
  }
  settle(calibration, unit);
  return calibration;
}

}  // namespace anyrig::bags
