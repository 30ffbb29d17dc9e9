#pragma once

#include <any>
#include <map>

#include <opencv2/core/mat.hpp>

#include "learned/networks.hpp"
#include "learned/streamrig/samples.hpp"
#include "nn/training/plan.hpp"

namespace anyrig {

// One stage of StreamRig's training.
struct Course {
  std::string name;
  std::string fingerprint;
  bool has_plain_loss = false;  // the paper's for Stage I
  bool long_history = false;
  int latents = 16;
  int bridge_layers = 8;
  nn::Schedule schedule;
  int batches_per_step = 1;
  std::uint64_t seed = 0;
  std::function<std::vector<Sample>(int step, int batch)> draw;  // all of one length
  std::function<std::string()> validate;
};

// The part of StreamRig's training that needs LibTorch.
class StreamRigLearner {
 public:
  virtual ~StreamRigLearner() = default;

  // The small front end is not told the calibration, and has to be fitted before anything else is called.
  virtual bool is_small() const = 0;
  // Loads `file`, having written it if it is missing, from typical square views.
  virtual void fit(const std::filesystem::path& file,
                   const std::function<std::vector<cv::Mat>()>& sample) = 0;

  // What the front end makes of each square view alone.
  virtual std::vector<std::any> encode(std::span<const cv::Mat> views) const = 0;
  virtual Features fuse(std::span<const std::any> encoded, const Rig& pinholes) = 0;
  virtual std::int64_t features_per_view() const = 0;

  // A course starts from what the one before has learned, or from this.
  virtual void start_from(const std::filesystem::path& checkpoint) = 0;
  // Returns false if the listener stopped it.
  virtual bool take(const Course& course, int cameras, const std::filesystem::path& state,
                    const nn::TrainingListener& listener) = 0;
  // For samples of one length: camera 0's pose at each query, one sample after another.
  virtual std::vector<SE3> predict(std::span<const Sample> samples) const = 0;

  // The front end and the back end, in one file.
  virtual void save(const std::filesystem::path& path, std::map<std::string, std::string> metadata) const = 0;
};

// The choice's weights are DINOv2's or MapAnything's.
extern "C" StreamRigLearner* anyrig_make_streamrig_learner(const NetworkChoice& front_end);

}  // namespace anyrig
