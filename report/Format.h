#pragma once

#include "report/Text.h"

#include <map>

namespace kcheck::report {

enum class Format { Text, Json, Sarif, JUnit, Html, GitHub };

/// Throws InputError.
Format parseFormat(const std::string &name);
/// The format that a file's extension stands for.
std::optional<Format> formatOfFile(const std::string &path);

/// What a name in a finding's `check` stands for.
struct Rule {
  std::string summary, advice;
};
using Rules = std::map<std::string, Rule>;

std::string render(const Report &report, Format format, const Rules &rules,
                   const TextStyle &style = {});

std::string renderSarif(const Report &report, const Rules &known);
std::string renderJUnit(const Report &report);
/// One file that needs no network.
std::string renderHtml(const Report &report);
/// Workflow commands that annotate a pull request.
std::string renderGitHub(const Report &report);

} // namespace kcheck::report
