#include "report/Format.h"
#include "report/JsonReport.h"
#include "report/Summary.h"
#include "report/Wording.h"

#include <llvm/ADT/STLExtras.h>

// The page holds the launches as JSON, and its script builds only what is on view.

namespace kcheck::report {
namespace {

using json::Value;

constexpr std::string_view page =
#include "page.html.inc"
    ;
constexpr std::string_view style =
#include "page.css.inc"
    ;
constexpr std::string_view script =
#include "page.js.inc"
    ;

/// JavaScript's numbers would round them.
void quoteLongNumbers(Value &value) {
  if (value.is(Value::Kind::Number) && value.text.size() > 15)
    value.kind = Value::Kind::String;
  for (Value &item : value.items)
    quoteLongNumbers(item);
}

Value toJson(const std::vector<Detail> &lines) {
  Value list = json::array();
  for (const auto &[label, text] : lines)
    list.push(json::strings({label, text}));
  return list;
}

/// The launch as in the JSON report, with the phrases that the text report uses.
Value pageData(LaunchReport launch) {
  launch.stages.clear();
  launch.accessSummaries.clear();
  launch.launchManifest.clear();
  Value findingDetails = json::array();
  for (const Finding &finding : launch.findings)
    findingDetails.push(toJson(details(finding)));
  Value bugs = json::array();
  for (const Bug &bug : bugsOf(launch.findings)) {
    Value sites = json::array({json::integer(&bug.first - launch.findings.data())});
    for (const Finding *site : bug.others)
      sites.push(json::integer(site - launch.findings.data()));
    bugs.push(std::move(sites));
  }
  Value data = report::toJson(launch);
  data.add("origin", json::string(origin(launch)))
      .add("outcome", json::string(outcome(launch)))
      .add("details", toJson(details(launch)))
      .add("finding_details", std::move(findingDetails))
      .add("bugs", std::move(bugs));
  quoteLongNumbers(data);
  return data;
}

/// Without a '<', nothing in the data can end its script element.
void appendData(std::string &text, const Value &value) {
  for (const char c : json::compact(value))
    if (c == '<')
      text += "\\u003c";
    else
      text += c;
}

} // namespace

std::string renderHtml(const Report &report) {
  std::vector<std::string> unchecked;
  for (const Unchecked &item : uncheckedOf(report))
    unchecked.push_back(item.file + ": " + describe(item));
  std::string data = "[";
  appendData(data, json::object({{"summary", json::string(summaryLine(report))},
                                 {"stale", json::strings(report.staleBaseline)},
                                 {"unchecked", json::strings(unchecked)}}));
  for (const LaunchReport &launch : report.launches)
    appendData(data += ",\n", pageData(launch));
  data += "]";

  // The data goes in last, so that nothing in it is taken for a placeholder.
  std::string html(page);
  using Part = std::pair<std::string_view, std::string_view>;
  for (const auto &[placeholder, contents] :
       {Part("/*STYLE*/", style), Part("/*SCRIPT*/", script), Part("/*DATA*/", data)})
    html.replace(html.find(placeholder), placeholder.size(), contents);
  return html;
}

} // namespace kcheck::report
