#pragma once

#include <memory>
#include <vector>

#include "io/pixels.hpp"
#include "odometry/capture.hpp"

namespace anyrig::python {

// Lends a caller's pixels to the sparse odometry, which reads a frame's images during the call that completes
// the frame. So only an image that must wait for another camera's is copied.
class Loans {
 public:
  explicit Loans(int cameras) : assembler_(cameras) {}

  // `depth` may be empty. Throws Error for an image out of order.
  Image lend(int camera, TimeNs time_ns, const cv::Mat& pixels, const cv::Mat& depth, double units_per_m) {
    // The odometry groups its images just so.
    const std::optional<Capture> frame = assembler_.add({camera, time_ns});
    if (frame) {
      for (const auto& loan : loans_) loan->is_waiting = false;
    }
    const auto is_this = [&](const Image& image) {
      return image.camera == camera && image.time_ns == time_ns;
    };
    const auto loan =
        std::make_shared<Loan>(Loan{pixels, depth, !frame || std::ranges::none_of(*frame, is_this)});
    loans_.push_back(loan);
    Image image{camera, time_ns, [loan] { return loan->pixels; }};
    if (!depth.empty()) image.depth_m = [loan, units_per_m] { return to_metres(loan->depth, units_per_m); };
    image.depth_time_ns = time_ns;
    return image;
  }

  // From here on, the caller may reuse its memory.
  void settle() {
    for (const auto& loan : loans_) {
      for (cv::Mat* const image : {&loan->pixels, &loan->depth}) {
        const bool is_copy = image->u != nullptr;
        if (!is_copy) *image = loan->is_waiting ? image->clone() : cv::Mat();
      }
    }
    std::erase_if(loans_, [](const auto& loan) { return !loan->is_waiting; });
  }

 private:
  struct Loan {
    cv::Mat pixels, depth;
    bool is_waiting = false;
  };

  CaptureAssembler assembler_;
  std::vector<std::shared_ptr<Loan>> loans_;
};

}  // namespace anyrig::python
