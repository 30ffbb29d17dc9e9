#include "fleet/uplink_status.hpp"

#include <nlohmann/json.hpp>

namespace anyrig::fleet {
namespace {

// In the order of a TUM row.
std::vector<double> numbers_of(const SE3& pose) {
  const Vec3& t = pose.translation();
  const Eigen::Quaterniond& q = pose.unit_quaternion();
  return {t.x(), t.y(), t.z(), q.x(), q.y(), q.z(), q.w()};
}

}  // namespace

nlohmann::ordered_json UplinkStatus::summary() const {
  nlohmann::ordered_json json{
      {"records", records}, {"delivered", delivered}, {"bytes_sent", bytes_sent},  {"problem", problem},
      {"group", nullptr},   {"time_ns", nullptr},     {"common_from_rig", nullptr}};
  if (!frame || !pose) return json;
  json["group"] = frame->robots;
  json["time_ns"] = pose->time_ns;
  json["common_from_rig"] = numbers_of(pose->world_from_rig);
  return json;
}

}  // namespace anyrig::fleet
