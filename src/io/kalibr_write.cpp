#include <algorithm>
#include <charconv>
#include <sstream>

#include "io/file.hpp"
#include "io/kalibr.hpp"
#include "io/kalibr_names.hpp"

namespace anyrig {
namespace {

// The shortest text that reads back exactly. YAML 1.1 takes a number for a float only if it has a point.
std::string yaml_float(double value) {
  std::array<char, 32> buffer{};
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string yaml_list(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text.append(text.empty() ? "" : ", ").append(yaml_float(value));
  return "[" + text + "]";
}

void write_lens(std::ostream& out, const Intrinsics& lens) {
  const KalibrName& name = *std::ranges::find(kKalibrNames, lens.model, &KalibrName::model);
  const auto split = lens.coefficients.begin() + name.leading;
  std::vector<double> intrinsics(lens.coefficients.begin(), split);
  intrinsics.insert(intrinsics.end(), {lens.fx, lens.fy, lens.cx, lens.cy});
  const std::vector<double> distortion(split, lens.coefficients.end());

  out << "  camera_model: " << name.camera_model << "\n  intrinsics: " << yaml_list(intrinsics)
      << "\n  distortion_model: " << (distortion.empty() ? "none" : name.distortion_model)
      << "\n  distortion_coeffs: " << yaml_list(distortion) << "\n  resolution: [" << lens.width << ", "
      << lens.height << "]\n";
}

}  // namespace

void write_kalibr(const std::filesystem::path& path, const Rig& rig) {
  std::ostringstream out;
  for (std::size_t i = 0; i < rig.size(); ++i) {
    out << "cam" << i << ":\n";
    write_lens(out, rig[i].lens.intrinsics());
    if (i == 0) continue;
    const Eigen::Matrix4d m = (rig[i].rig_from_cam.inverse() * rig[i - 1].rig_from_cam).matrix();
    out << "  T_cn_cnm1:\n";
    for (int r = 0; r < 4; ++r) out << "  - " << yaml_list({m(r, 0), m(r, 1), m(r, 2), m(r, 3)}) << '\n';
  }
  write_file(path, out.str());
}

}  // namespace anyrig
