#pragma once

#include <functional>
#include <memory>

#include <opencv2/core/mat.hpp>

namespace anyrig {

// Decodes each image at most once: ahead of time on a spare TBB thread, or else on the thread that needs it.
class Decoder {
 public:
  using Pixels = std::function<cv::Mat()>;

  Decoder();
  ~Decoder();

  // How many threads the caller's TBB limits allow.
  static int threads();

  // The result stands in for `decode`, on any thread, and may outlive this object. If it is dropped before a
  // spare thread gets to it, nothing is decoded.
  Pixels submit(Pixels decode, bool ahead);

 private:
  struct Tasks;
  std::unique_ptr<Tasks> tasks_;
};

}  // namespace anyrig
