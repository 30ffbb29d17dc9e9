#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include <opencv2/core/mat.hpp>

#include "learned/networks.hpp"
#include "learned/streamrig/card.hpp"

namespace anyrig {

// StreamRig, from images to poses.
class StreamRigNetwork {
 public:
  // Takes one rig's square views. Gives that rig's pose in the frame of the first that it took.
  using Stream = std::function<SE3(std::span<const cv::Mat> views)>;

  virtual ~StreamRigNetwork() = default;

  virtual int cameras() const = 0;
  virtual const std::map<std::string, std::string>& metadata() const = 0;

  // The network must outlive the stream.
  virtual Stream start(const Rig& pinholes, const StreamRigCard& card) const = 0;
};

// `front_end` is asked for MapAnything's weights if the checkpoint holds only a back end, as the published
// do.
extern "C" StreamRigNetwork* anyrig_load_streamrig(const NetworkChoice& choice,
                                                   const std::function<std::filesystem::path()>& front_end);

}  // namespace anyrig
