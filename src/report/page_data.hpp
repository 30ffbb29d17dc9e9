#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/number_table.hpp"
#include "report/report.hpp"

namespace anyrig {

// The report, thinned and turned so that z is up, as page/data.js reads it. Each of its tables is a range of
// `numbers`.
nlohmann::ordered_json page_data(const Report& report, NumberTable& numbers);

}  // namespace anyrig
