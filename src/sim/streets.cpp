#include <cmath>
#include <functional>

#include "sim/ground.hpp"
#include "sim/materials.hpp"
#include "sim/site.hpp"
#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kStepM = 1;
constexpr int kRunOutSteps = 30;
constexpr double kFoundationM = 2;  // buried, so that nothing floats on a slope

// The route at even steps, continued at both ends so that the first and last frames also look down a street.
std::vector<Point> centre_line(const std::vector<Point>& route) {
  std::vector<Point> line{route.front()};
  for (const Point& point : route) {
    if ((point - line.back()).norm() >= kStepM) line.push_back(point);
  }
  const auto run_out = [](const Point& end, const Point& inner) {
    const Point along = end - inner;
    const bool has_heading = std::hypot(along.x(), along.z()) > kStepM / 2;
    return has_heading ? Point(along.normalized() * kStepM) : Point::Zero();
  };
  const std::size_t span = std::min<std::size_t>(3, line.size() - 1);
  Point backwards = run_out(line.front(), line[span]);
  Point forwards = run_out(line.back(), line[line.size() - 1 - span]);
  if (backwards.isZero()) backwards.z() = -kStepM;
  if (forwards.isZero()) forwards.z() = kStepM;
  for (int i = 0; i < kRunOutSteps; ++i) {
    line.insert(line.begin(), line.front() + backwards);
    line.emplace_back(line.back() + forwards);
  }
  return line;
}

class Town {
 public:
  Town(const std::vector<Point>& route, Random random)
      : line_(centre_line(route)), ground_(line_), site_(line_), random_(random) {}

  Mesh build() {
    ground_.add_to(mesh_, random_.fork(0));
    close_off(0, -1);
    close_off(line_.size() - 2, 1);
    // Later rows fill the gaps that earlier ones leave.
    line_street(2, 5, [&](std::size_t at, double side) { add_building(at, side * draw(12, 20)); });
    line_street(10, 25, [&](std::size_t at, double side) { add_building(at, side * draw(26, 38)); });
    line_street(8, 40, [&](std::size_t at, double side) { add_car(at, side * draw(4.4, 5.2)); });
    line_street(12, 45, [&](std::size_t at, double side) { add_tree(at, side * draw(6, 11)); });
    line_street(20, 50, [&](std::size_t at, double side) { add_signpost(at, side * draw(4, 6)); });
    line_street(10, 40, [&](std::size_t at, double side) { add_crate(at, side * draw(4.5, 9)); });
    return std::move(mesh_);
  }

 private:
  double draw(double low, double high) { return random_.uniform(low, high); }

  void line_street(double least_gap_m, double most_gap_m,
                   const std::function<void(std::size_t, double)>& add) {
    const auto gap = [&] { return static_cast<std::size_t>(draw(least_gap_m, most_gap_m) / kStepM); };
    for (const double side : {-1, 1}) {
      for (std::size_t at = gap(); at + 1 < line_.size(); at += gap()) add(at, side);
    }
  }

  // A box that stands on the ground beside the street, with its z axis along it.
  Box beside(std::size_t at, double right_m, const Point& size, double sunk_m) const {
    const Point along = line_[at + 1] - line_[at];
    Box box{line_[at], std::atan2(along.x(), along.z()), size + Point(0, sunk_m, 0)};
    box.base = ground_.under(box.to_scene({right_m, 0, 0})) + Point(0, sunk_m, 0);
    return box;
  }

  static Box on_top(const Box& below, const Point& size, const Eigen::Vector2d& taper = {1, 1}) {
    constexpr double kOverlapM = 0.01;  // faces in one plane would flicker
    return {below.to_scene({0, kOverlapM - below.size.y(), 0}), below.heading_rad, size, taper};
  }

  void add(const Box& box, double largest_patch_m, double brightness) {
    mesh_.add_box(box, patchwork(random_, largest_patch_m, brightness), random_);
  }

  void close_off(std::size_t at, double direction) {
    Box hall = beside(at, 0, {30, draw(10, 18), 10}, kFoundationM);
    hall.base = hall.to_scene({0, 0, direction * 14});
    if (site_.claim(hall, 6)) mesh_.add_box(hall, facade(random_), random_);
  }

  void add_building(std::size_t at, double right_m) {
    Box walls = beside(at, right_m, Point{draw(7, 13), draw(4, 17), draw(7, 20)}, kFoundationM);
    walls.heading_rad += draw(-0.1, 0.1);
    if (!site_.claim(walls, 6.5)) return;
    mesh_.add_box(walls, facade(random_), random_);
    if (random_.chance(0.6)) {
      const Point roof(walls.size.x() + 0.8, draw(1.5, 4), walls.size.z() + 0.8);
      add(on_top(walls, roof, {0.05, draw(0.4, 1)}), 3, 80);
    }
  }

  void add_car(std::size_t at, double right_m) {
    const Box body = beside(at, right_m, Point{1.8, draw(0.8, 1.1), draw(3.8, 5)}, 0.3);
    if (!site_.claim(body, 3.3)) return;
    add(body, 1.5, draw(60, 145));
    add(on_top(body, Point{1.7, draw(0.5, 0.9), body.size.z() * 0.65}, {0.85, 0.7}), 1.5, 60);
  }

  void add_tree(std::size_t at, double right_m) {
    Box trunk = beside(at, right_m, {0.45, draw(2.2, 3.5), 0.45}, 0.5);
    trunk.heading_rad = draw(0, 3);
    const double width_m = draw(2.5, 4.5);
    const Box crown =
        on_top(trunk, {width_m, draw(3, 6), width_m}, Eigen::Vector2d::Constant(draw(0.05, 0.5)));
    if (!site_.is_clear(crown, 3) || !site_.claim(trunk, 4)) return;
    add(trunk, 1, 65);
    add(crown, 1.5, 80);
  }

  void add_signpost(std::size_t at, double right_m) {
    const Box post = beside(at, right_m, {0.16, draw(2.3, 4), 0.16}, 0.5);
    const Box sign = on_top(post, Point{draw(0.6, 1.4), draw(0.6, 1.2), 0.2});
    if (!site_.is_clear(sign, 2.5) || !site_.claim(post, 3.3)) return;
    add(post, 1, 70);
    add(sign, 0.8, 140);
  }

  void add_crate(std::size_t at, double right_m) {
    const Box crate = beside(at, right_m, Point{draw(0.4, 1.5), draw(0.7, 2.4), draw(0.8, 5)}, 0.5);
    if (site_.claim(crate, 3.5)) add(crate, 2, 110);
  }

  std::vector<Point> line_;
  Ground ground_;
  Site site_;
  Random random_;
  Mesh mesh_;
};

}  // namespace

Mesh build_streets(const std::vector<Point>& route, Random random) { return Town(route, random).build(); }

}  // namespace anyrig::sim
