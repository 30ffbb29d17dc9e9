#pragma once

#include <cstdint>

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace anyrig {

// Runs a test once for each instruction set that is compiled in and that this CPU has.
class OnEveryTarget : public testing::TestWithParam<std::int64_t> {
 public:
  static auto targets() { return testing::ValuesIn(hwy::SupportedAndGeneratedTargets()); }
  static std::string name(const testing::TestParamInfo<std::int64_t>& info) {
    return hwy::TargetName(info.param);
  }

 protected:
  OnEveryTarget() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~OnEveryTarget() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace anyrig
