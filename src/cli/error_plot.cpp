#include "cli/error_plot.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

#include "geometry/upright.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

using Bounds = Eigen::AlignedBox2d;
using Curve = std::vector<Vec2>;

constexpr const char* kTruthColour = "#777";
constexpr const char* kEstimateColour = "#0b6bcb";

// The length of the UTF-8 sequence at the start of the text, or 0 if XML does not allow it.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead >= ' ' ? 1 : 0;
  if (length == 1 || length > std::min<std::size_t>(4, text.size())) return 0;
  unsigned code = lead & (0xffU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool fits = length == 2   ? code >= 0x80
                    : length == 3 ? code >= 0x800 && code < 0xfffe && (code < 0xd800 || code > 0xdfff)
                                  : code >= 0x10000 && code <= 0x10ffff;
  return fits ? length : 0;
}

std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      result += '?';
    } else if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      result += "&#" + std::to_string(text[0]) + ';';
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

void draw_text(std::ostream& svg, const Vec2& at, const char* anchor, std::string_view text,
               const char* colour = "#222") {
  svg << "<text x='" << at.x() << "' y='" << at.y() << "' text-anchor='" << anchor << "' fill='" << colour
      << "'>" << escaped(text) << "</text>\n";
}

// A rectangle of the page that shows a range of values, with y upwards.
class Panel {
 public:
  Panel(std::ostream& svg, const Bounds& page, const Bounds& values)
      : svg_(svg), page_(page), values_(values) {}

  void draw_axes(std::string_view title, std::string_view x_unit) const {
    draw_text(svg_, page_.min() - Vec2(0, 8), "start", title);
    draw_text(svg_, page_.max() + Vec2(0, 34), "end", x_unit);
    for (const int axis : {0, 1}) {
      // One, two or five times a power of ten.
      const double rough = values_.sizes()[axis] / 8;
      const double decade = std::pow(10, std::floor(std::log10(rough)));
      const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
      const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
      for (int i = 0; i <= 8; ++i) {
        Vec2 from = values_.min();
        Vec2 to = values_.max();
        from[axis] = to[axis] = (std::ceil(from[axis] / step) + i) * step;
        if (to[axis] > values_.max()[axis]) break;
        draw_curve({from, to}, "#e4e4e4", 1);
        draw_text(svg_, to_page(from) + (axis == 0 ? Vec2(0, 17) : Vec2(-6, 4)), axis == 0 ? "middle" : "end",
                  format_fixed(from[axis], decimals));
      }
    }
  }

  void draw_curve(const Curve& curve, const char* colour, double width) const {
    svg_ << "<polyline fill='none' stroke-linejoin='round' stroke='" << colour << "' stroke-width='" << width
         << "' points='";
    for (const Vec2& value : curve) {
      const Vec2 point = to_page(value);
      svg_ << format_fixed(point.x(), 1) << ',' << format_fixed(point.y(), 1) << ' ';
    }
    svg_ << "'/>\n";
  }

 private:
  Vec2 to_page(const Vec2& value) const {
    const Vec2 offset = (value - values_.min()).cwiseQuotient(values_.sizes()).cwiseProduct(page_.sizes());
    return {page_.min().x() + offset.x(), page_.max().y() - offset.y()};
  }

  std::ostream& svg_;
  Bounds page_;
  Bounds values_;
};

void draw_paths(std::ostream& svg, const PosePairs& pairs, const TrajectoryError& error) {
  const SO3 upright_from_world = find_upright_from_world(pairs.truth);
  Bounds values;
  const auto from_above = [&](const Trajectory& path, const Similarity& world_from_own) {
    Curve curve;
    for (const TimedPose& pose : path) {
      const Vec3 point = upright_from_world * (world_from_own * Vec3(pose.world_from_rig.translation()));
      values.extend(curve.emplace_back(point.x(), point.z()));
    }
    return curve;
  };
  const Curve truth = from_above(pairs.truth, {});
  const Curve estimate = from_above(pairs.estimate, error.truth_from_estimate);
  const Vec2 half = Vec2::Constant(std::max(0.55 * values.sizes().maxCoeff(), 0.01));
  const Panel panel(svg, {Vec2(70, 90), Vec2(510, 530)}, {values.center() - half, values.center() + half});
  panel.draw_axes("From above, after alignment (m)", "m");
  panel.draw_curve(truth, kTruthColour, 3);
  panel.draw_curve(estimate, kEstimateColour, 1.3);
}

void draw_errors(std::ostream& svg, const PosePairs& pairs, const TrajectoryError& error) {
  Bounds values(Vec2::Zero(), Vec2(1e-3, 1e-4));
  Curve curve;
  for (std::size_t i = 0; i < pairs.truth.size(); ++i) {
    const double time_s = to_seconds(pairs.truth[i].time_ns - pairs.truth.front().time_ns);
    values.extend(curve.emplace_back(time_s, error.errors_m[i]));
  }
  values.max().y() *= 1.1;
  const Panel panel(svg, {Vec2(600, 90), Vec2(1040, 530)}, values);
  panel.draw_axes("Position error (m), with a root mean square of " + format_fixed(error.ate_m, 4), "s");
  panel.draw_curve(curve, kEstimateColour, 1.3);
}

}  // namespace

std::string plot_error(const PosePairs& pairs, const TrajectoryError& error, std::string_view estimate_name,
                       std::string_view truth_name) {
  std::ostringstream svg;
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1070 580' font-family='sans-serif' "
         "font-size='13'>\n<rect width='1070' height='580' fill='white'/>\n";
  draw_text(svg, {70, 26}, "start", "Estimate: " + std::string(estimate_name), kEstimateColour);
  draw_text(svg, {70, 46}, "start", "Truth: " + std::string(truth_name), kTruthColour);
  draw_paths(svg, pairs, error);
  draw_errors(svg, pairs, error);
  svg << "</svg>\n";
  return svg.str();
}

}  // namespace anyrig
