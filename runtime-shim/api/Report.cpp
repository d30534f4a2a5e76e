#include "runtime-shim/api/Report.h"

using kcheck::shim::Message;

void kcheck_report::read(const Message &report) {
  text = report.text("text") + report.text("failure");
  for (const std::string &encoded : report.all("finding"))
    messages.push_back(Message::decode(encoded));
  for (const Message &message : messages) {
    kcheck_finding &finding = findings.emplace_back();
    finding.check = message.text("check").c_str();
    finding.message = message.text("message").c_str();
    finding.buffer = message.text("buffer").c_str();
    finding.file = message.text("file").c_str();
    finding.line = message.number("line");
    finding.column = message.number("column");
    for (int axis = 0; axis < 3; ++axis) {
      finding.block[axis] = message.number("block" + std::to_string(axis));
      finding.thread[axis] = message.number("thread" + std::to_string(axis));
    }
    finding.byte_offset = message.number("byte_offset");
    finding.access_bytes = message.number("access_bytes");
    finding.buffer_bytes = message.number("buffer_bytes");
  }
}

extern "C" {

int kcheck_runtime_version(void) { return KCHECK_RUNTIME_VERSION; }

const char *kcheck_status_name(kcheck_status status) {
  constexpr std::array names{"ok",       "refused",       "fault",        "bad input",
                             "bad size", "out of memory", "driver error", "internal error"};
  const auto index = static_cast<size_t>(status);
  return index < names.size() ? names[index] : "unknown status";
}

void kcheck_report_free(kcheck_report *report) { delete report; }

const char *kcheck_report_text(const kcheck_report *report) {
  return report ? report->text.c_str() : "";
}

kcheck_protection kcheck_report_protection(const kcheck_report *report) {
  return report ? report->protection : KCHECK_UNPROTECTED;
}

size_t kcheck_report_finding_count(const kcheck_report *report) {
  return report ? report->findings.size() : 0;
}

const kcheck_finding *kcheck_report_finding(const kcheck_report *report, size_t index) {
  return index < kcheck_report_finding_count(report) ? &report->findings[index] : nullptr;
}
}
