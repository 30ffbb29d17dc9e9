#include "report/report.hpp"

#include <nlohmann/json.hpp>

#include "io/file.hpp"
#include "report/page_data.hpp"

namespace anyrig {

// page/page.html with its styles and scripts, either side of its data. Made by embed_page.cmake.
extern const std::string_view kPageBeforeData, kPageAfterData;

namespace {

using Json = nlohmann::ordered_json;

// These lists grow with the run, and the page needs only their lengths.
void count_long_lists(Json& summary) {
  if (summary.contains("groups")) return;  // a merge has none of them
  summary["pieces"] = summary["pieces"].size();
  for (Json& mount : summary["calibration"]) {
    mount["knocks"] = mount["moved_at_s"].size();
    mount.erase("moved_at_s");
  }
}

// Without a "<", no text can end the script element or start a comment in it.
void append_json(std::string& page, const Json& json) {
  for (const char letter : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (letter == '<') {
      page += "\\u003c";
    } else {
      page += letter;
    }
  }
}

}  // namespace

void write_report(const std::filesystem::path& path, const Report& report, Json summary) {
  NumberTable numbers;
  Json data = page_data(report, numbers);
  count_long_lists(summary);
  data["summary"] = std::move(summary);

  std::string page(kPageBeforeData);
  page.reserve(6 * numbers.size() + 2 * (kPageBeforeData.size() + kPageAfterData.size()));
  page += R"(<script id="data" type="application/json">)";
  append_json(page, data);
  page += R"(</script><script id="numbers" type="text/plain">)";
  numbers.append_base64(page);
  page.append("</script>").append(kPageAfterData);
  write_file(path, page);
}

}  // namespace anyrig
