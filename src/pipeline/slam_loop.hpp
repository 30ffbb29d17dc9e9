#pragma once

#include <functional>
#include <future>
#include <optional>
#include <vector>

#include <tbb/task_group.h>

#include "atlas/atlas.hpp"
#include "odometry/sparse_odometry.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

// Hears each record once, in order, on any thread but on one at a time.
using RecordSink = std::function<void(const Record&)>;

struct SlamEstimate {
  Estimate odometry;
  std::optional<Correction> correction;  // jumps when a loop closes; empty until the piece has met the map
};

// When tracking waits for the atlas to deal with a keyframe.
enum class Pace : std::uint8_t {
  kLockstep,   // at once, so that the two never work at the same time
  kRecording,  // a frame later, which is quicker, and still makes results repeat
  kLive,       // never, so results may differ from run to run
};

// Odometry on the caller's thread, and the atlas beside it.
class SlamLoop {
 public:
  explicit SlamLoop(RecordSink sink, const AtlasOptions& options = {}, Pace pace = Pace::kRecording);
  ~SlamLoop() noexcept;

  // Before start(): gives the atlas a record of an earlier run, which does not go to the sink.
  void recall(const Record& record);

  // Places are recognised if the odometry is to describe its keyframes.
  void start(const RunStart& run, OdometryOptions options,
             const OdometryFactory& make_odometry = make_sparse_odometry);

  // As Odometry::add().
  std::optional<SlamEstimate> add(Image image);

  // Ends the recording, and keeps the solution.
  void conclude(bool refine);

  // Gives a record to the sink and the atlas.
  void keep(const Record& record);

  const Atlas& atlas() const { return atlas_; }
  const Odometry& odometry() const { return *odometry_; }
  const StageTimes& times() const { return times_; }

 private:
  // What the atlas sends back for one keyframe.
  struct Feedback {
    int piece = 0;
    std::optional<Correction> correction;
    std::vector<Landmark> landmarks;
    std::optional<Rig> lenses;
  };

  template <typename Step>
  std::optional<SlamEstimate> advance(const Step& step);
  std::vector<Record> take_records();
  void start_mapping();
  Feedback map(const std::vector<Record>& records, const Submap& recent);
  void collect_feedback();

  RecordSink sink_;
  Pace pace_;
  Atlas atlas_;
  Numbering numbering_;
  int recent_count_ = 0;  // of the keyframes that the atlas is shown
  std::unique_ptr<Odometry> odometry_;
  Feedback feedback_;
  std::future<Feedback> pending_;
  StageTimes times_;
  bool keyframe_waiting_ = false;
  tbb::task_group background_;
};

}  // namespace anyrig
