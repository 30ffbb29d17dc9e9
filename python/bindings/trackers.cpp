// What anyrig/_trackers.py calls, from one thread at a time.

#include <array>

#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "calibration/rig_tracker.hpp"
#include "flags.hpp"
#include "jobs/arena.hpp"
#include "jobs/run.hpp"
#include "loans.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/slam.hpp"
#include "vision/pyramid.hpp"

namespace anyrig::python {
namespace {

using Arrays = std::vector<std::optional<Pixels>>;

// One for each camera, and empty where there is None.
std::vector<cv::Mat> views_of(const Arrays& arrays, const Rig& rig) {
  if (arrays.size() != rig.size()) {
    throw Error("the rig has " + std::to_string(rig.size()) + " cameras, but " +
                std::to_string(arrays.size()) +
                " images were given; pass None for a camera that has none at this time");
  }
  std::vector<cv::Mat> views(rig.size());
  for (std::size_t i = 0; i < rig.size(); ++i) {
    if (const auto& array = arrays[i]) views[i] = view_of(*array, rig, i);
  }
  return views;
}

nb::tuple fields_of(const SlamEstimate& estimate) {
  constexpr std::array kStatus{"lost", "rotation-only", "tracking"};
  const auto& [odometry, correction] = estimate;
  const bool is_posed = odometry.status != TrackingStatus::kLost;
  const SE3& pose = odometry.odom_from_rig;
  return nb::make_tuple(
      odometry.time_ns, kStatus.at(static_cast<std::size_t>(odometry.status)), odometry.piece,
      is_posed ? array_of(pose.matrix()) : nb::none(),
      is_posed ? array_of((correction ? correction->world_from_odom * pose : pose).matrix()) : nb::none(),
      array_of(odometry.covariance), odometry.units_per_m, odometry.scale_sigma, odometry.is_keyframe);
}

std::optional<int> threads_of(const Flags& flags) {
  std::optional<int> threads;
  flags.read("threads", threads);
  return threads;
}

class Tracker {
 public:
  explicit Tracker(const nb::dict& values)
      : rig_(rig_of(values["calib"])),
        arena_(arena_of(threads_of(Flags(values)))),
        loans_(static_cast<int>(rig_.size())) {
    const Flags flags(values);
    RunArguments arguments;
    bool live = false;
    flags.read("output", arguments.output);
    flags.read("map", arguments.map);
    flags.read("odometry_only", arguments.odometry_only);
    flags.read("fixed_calibration", arguments.fixed_calibration);
    flags.read("overwrite", arguments.overwrite);
    flags.read("live", live);
    output_ = arguments.output;
    const nb::gil_scoped_release release;
    SlamOptions options = slam_options(arguments);
    options.live = live;
    prepare_output_folder(output_, arguments.overwrite);
    arena_.execute([&] { slam_ = std::make_unique<Slam>(rig_, output_ / "map.db", options); });
  }

  // Its mapping may be waiting in the arena.
  ~Tracker() {
    arena_.execute([&] { slam_.reset(); });
  }

  nb::object add(TimeNs time_ns, const Arrays& arrays, const std::optional<Pixels>& depth,
                 double units_per_m) {
    const std::vector<cv::Mat> views = views_of(arrays, rig_);
    const cv::Mat depth_view = depth ? view_of(*depth, rig_, 0) : cv::Mat();
    std::optional<SlamEstimate> latest;
    with_slam([&] {
      for (int camera = 0; camera < std::ssize(views); ++camera) {
        if (views[camera].empty()) continue;
        Image image =
            loans_.lend(camera, time_ns, views[camera], camera == 0 ? depth_view : cv::Mat(), units_per_m);
        if (auto estimate = slam_->add(std::move(image))) latest = std::move(estimate);
      }
      loans_.settle();
    });
    return latest ? nb::object(fields_of(*latest)) : nb::none();
  }

  nb::dict finish() {
    Results results;
    with_slam([&] {
      results = slam_->finish();
      slam_.reset();
      write_results(output_, results);
    });
    return map_of(results, /*unit_is_spacing=*/false, {});
  }

 private:
  // A failure ends the tracker, which may be halfway through a frame.
  template <typename Work>
  void with_slam(const Work& work) {
    if (!slam_) throw Error("this tracker has finished or failed; make a new one");
    const nb::gil_scoped_release release;
    arena_.execute([&] {
      try {
        work();
      } catch (...) {
        slam_.reset();
        throw;
      }
    });
  }

  Rig rig_;
  std::filesystem::path output_;
  tbb::task_arena arena_;
  Loans loans_;
  std::unique_ptr<Slam> slam_;
};

class CalibrationTracker {
 public:
  explicit CalibrationTracker(const nb::dict& values)
      : rig_(rig_of(values["calib"])),
        arena_(arena_of(threads_of(Flags(values)))),
        tracker_(rig_, RigTracker::Effort::kThorough),
        pyramids_(rig_.size()) {
    if (rig_.size() < 2)
      throw Error("one camera has no mounting to track; give the calibration of a whole rig");
  }

  nb::list add(TimeNs time_ns, const Arrays& arrays) {
    const std::vector<cv::Mat> images = views_of(arrays, rig_);
    {
      const nb::gil_scoped_release release;
      std::vector<RigTracker::View> views;
      for (int camera = 0; camera < std::ssize(images); ++camera) {
        if (images[camera].empty() || !tracker_.uses(camera)) continue;
        pyramids_[camera].build(images[camera]);
        views.push_back({camera, time_ns, &pyramids_[camera]});
      }
      arena_.execute([&] { tracker_.update(views); });
    }
    nb::list mounts;
    for (const MountEstimate& mount : tracker_.estimates()) {
      mounts.append(nb::make_tuple(name_of(mount.state), array_of(mount.rotation), array_of(mount.covariance),
                                   mount.intrinsics_suspect));
    }
    return mounts;
  }

  nb::list cameras() const { return cameras_of(tracker_.rig_to_keep()); }

 private:
  Rig rig_;
  tbb::task_arena arena_;
  RigTracker tracker_;
  std::vector<Pyramid> pyramids_;
};

}  // namespace

void bind_trackers(nb::module_& module) {
  nb::class_<Tracker>(module, "Tracker")
      .def(nb::init<const nb::dict&>())
      .def("add", &Tracker::add, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("finish", &Tracker::finish);
  nb::class_<CalibrationTracker>(module, "CalibrationTracker")
      .def(nb::init<const nb::dict&>())
      .def("add", &CalibrationTracker::add)
      .def("cameras", &CalibrationTracker::cameras);
}

}  // namespace anyrig::python
