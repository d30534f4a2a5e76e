#pragma once

#include "analyzer/support/Files.h"
#include "analyzer/support/Json.h"
#include "report/Report.h"

namespace kcheck::report {

json::Value toJson(const LaunchReport &launch);
/// Ignores keys that it does not know. Throws InputError.
LaunchReport launchFromJson(const json::Value &value);

enum class Layout { Indented, OneLine };
std::string renderJson(const Report &report, Layout layout = Layout::Indented);
/// The same, a launch at a time.
void streamJson(const Report &report, Layout layout, const TextSink &sink);
/// Reads what renderJson wrote. Throws InputError.
Report parseReport(std::string_view text);

} // namespace kcheck::report
