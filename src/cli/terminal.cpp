#include "cli/terminal.hpp"

#include <iostream>

#include <unistd.h>

#include "cli/interrupt.hpp"
#include "io/text.hpp"
#include "pipeline/camera_report.hpp"

namespace anyrig {

void Terminal::progress(const std::string& task, std::int64_t done, std::int64_t total) {
  if (!progress_ || task != task_ || done < done_) progress_.emplace(task_ = task, total);
  progress_->update(done_ = done);
}

bool Terminal::interrupted() { return anyrig::interrupted(); }

void Terminal::notice(const std::string& line) {
  std::cerr << (isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "") + line + '\n';  // over any progress line
}

void Terminal::warning(const std::string& line) { notice("warning: " + line); }

void print_cameras(const CameraReport& cameras) {
  for (std::size_t i = 0; i < cameras.rig.size(); ++i) {
    const Lens& lens = cameras.rig[i].lens;
    std::cout << "Camera " << i << ": " << name_of(lens.intrinsics().model) << ", focal length "
              << format_fixed(lens.focal_px(), 1) << " px, "
              << (cameras.measures_focal(i)
                      ? "give or take " + format_fixed(cameras.focal_sigma(i) * lens.focal_px(), 1)
                      : "a guess");
    if (i > 0) std::cout << "; clock offset " << format_fixed(cameras.clock_offsets_s[i], 4) << " s";
    std::cout << '\n';
  }
}

}  // namespace anyrig
