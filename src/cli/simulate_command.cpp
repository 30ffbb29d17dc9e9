#include <algorithm>
#include <iostream>
#include <numbers>

#include <tbb/parallel_for.h>

#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "cli/simulate_options.hpp"
#include "geometry/error.hpp"
#include "io/file.hpp"
#include "io/image_file.hpp"
#include "io/kalibr.hpp"
#include "io/text.hpp"
#include "io/tum.hpp"
#include "jobs/arena.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNameDigits = 19;
constexpr const char* kRigFile = "rig.yaml";
constexpr const char* kTruthFile = "truth.tum";
constexpr const char* kMountsFile = "calibration_truth.csv";
constexpr const char* kDepthFolder = "depth";

std::string camera_folder(int camera) { return "cam" + std::to_string(camera); }

std::string frame_name(TimeNs time_ns, const std::string& format) {
  const std::string digits = std::to_string(time_ns);
  return std::string(kNameDigits - digits.size(), '0') + digits + '.' + format;
}

bool is_frame(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.find_first_not_of("0123456789") == kNameDigits && name[kNameDigits] == '.';
}

// What an earlier recording left in the folder, contents before their folders.
std::vector<fs::path> earlier_recording(const fs::path& folder) {
  std::vector<std::string> names{kRigFile, kTruthFile, kMountsFile, kDepthFolder};
  for (int camera = 0; camera < kMaxCameras; ++camera) names.push_back(camera_folder(camera));
  std::vector<fs::path> found;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    const fs::file_status status = fs::symlink_status(path);
    if (fs::is_directory(status)) {
      for (const fs::path& file : fs::directory_iterator(path)) {
        if (!is_frame(file))
          throw Error(file.string() + " is not a simulated frame; choose another folder with -o");
        found.push_back(file);
      }
    }
    if (fs::exists(status)) found.push_back(path);
  }
  return found;
}

void prepare_folder(const SimulateArguments& arguments, const Rig& rig) {
  const fs::path& folder = arguments.output;
  const std::vector<fs::path> earlier = earlier_recording(folder);
  if (!earlier.empty() && !arguments.overwrite) {
    throw Error(folder.string() + " already holds a recording; choose another folder, or add --overwrite");
  }
  for (const fs::path& path : earlier) fs::remove(path);
  std::error_code failure;
  if (fs::create_directories(folder, failure); failure) {
    throw Error("cannot create " + folder.string() + ": " + failure.message() +
                "; choose another folder with -o");
  }
  for (int camera = 0; camera < std::ssize(rig); ++camera)
    fs::create_directory(folder / camera_folder(camera));
  if (arguments.depth) fs::create_directory(folder / kDepthFolder);
}

void write_image(const Image& image, const SimulateArguments& arguments, double depth_units_per_m) {
  const std::string name = frame_name(image.time_ns, arguments.format);
  write_picture(arguments.output / camera_folder(image.camera) / name, image.pixels());
  if (!image.depth_m) return;
  cv::Mat depth;
  image.depth_m().convertTo(depth, CV_16U, depth_units_per_m);
  depth.setTo(0, depth == UINT16_MAX);  // too far to store is unknown
  write_picture(arguments.output / kDepthFolder / name, depth);
}

// Until the end or Ctrl-C, which never separates images of the same instant. Returns how many it wrote.
std::size_t write_images(const std::vector<Image>& images, const SimulateArguments& arguments,
                         double depth_units_per_m) {
  tbb::task_arena arena = arena_of(arguments.threads);
  const std::size_t batch = 4 * static_cast<std::size_t>(arena.max_concurrency());
  Progress progress("Rendering", std::ssize(images));
  std::size_t done = 0;
  while (done < images.size() && !interrupted()) {
    std::size_t end = std::min(done + batch, images.size());
    while (end < images.size() && images[end].time_ns == images[end - 1].time_ns) ++end;
    arena.execute([&] {
      tbb::parallel_for(done, end,
                        [&](std::size_t i) { write_image(images[i], arguments, depth_units_per_m); });
    });
    done = end;
    progress.update(static_cast<std::int64_t>(done));
  }
  return done;
}

void write_truth(const sim::Simulation& simulation, const std::vector<Image>& images,
                 const SimulateArguments& arguments) {
  Trajectory truth = simulation.truth();
  truth.resize(std::ranges::count(images, 0, &Image::camera));
  write_tum(arguments.output / kTruthFile, truth);
  if (arguments.drift_deg_per_sqrt_s == 0 && arguments.knocks.empty()) return;

  std::string table = "time_s,camera,rx_deg,ry_deg,rz_deg\n";
  for (const Image& image : images) {
    if (image.camera == 0) continue;
    table += format_ns_as_seconds(image.time_ns) + ',' + std::to_string(image.camera);
    for (const double angle_rad : simulation.mount_error(image.camera, image.time_ns).log()) {
      table += ',' + format_fixed(angle_rad * 180 / std::numbers::pi, 9);
    }
    table += '\n';
  }
  write_file(arguments.output / kMountsFile, table);
}

}  // namespace

void simulate_command(const SimulateArguments& arguments) {
  sim::Simulation simulation(simulation_options(arguments));
  const int depth_units_per_m =
      arguments.depth_units_per_m.value_or(arguments.world == "streets" ? 256 : 1000);
  std::vector<Image> images;
  while (std::optional<Image> image = simulation.next()) images.push_back(std::move(*image));

  prepare_folder(arguments, simulation.rig());
  write_kalibr(arguments.output / kRigFile, simulation.rig());
  images.resize(write_images(images, arguments, depth_units_per_m));
  write_truth(simulation, images, arguments);

  const fs::path& folder = arguments.output;
  std::cout << "Wrote " << images.size() << " of " << simulation.image_count()
            << " images, and their truth, to " << folder.string() << ". To use them:\n  anyrig run "
            << (folder / "cam*").string() << " --calib " << (folder / kRigFile).string();
  if (arguments.depth) {
    std::cout << " --depth " << (folder / kDepthFolder).string() << " --depth-scale " << depth_units_per_m;
  }
  std::cout << " -o RUN\n  anyrig eval RUN/trajectory.tum " << (folder / kTruthFile).string() << '\n';
}

}  // namespace anyrig
