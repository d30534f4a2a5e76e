#include "report/Format.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "report/JsonReport.h"

#include <llvm/ADT/StringRef.h>

namespace kcheck::report {
namespace {

struct Spelling {
  Format format;
  const char *name, *extension;
};

constexpr Spelling spellings[] = {
    {Format::Text, "text", ".txt"},  {Format::Sarif, "sarif", ".sarif"},
    {Format::Json, "json", ".json"}, {Format::JUnit, "junit", ".xml"},
    {Format::Html, "html", ".html"}, {Format::GitHub, "github", nullptr},
};

} // namespace

Format parseFormat(const std::string &name) {
  std::vector<std::string> known;
  for (const Spelling &spelling : spellings) {
    if (llvm::StringRef(name).equals_insensitive(spelling.name))
      return spelling.format;
    known.emplace_back(spelling.name);
  }
  throw InputError("unknown format '" + name + "'" + spellingHint(name, known));
}

std::optional<Format> formatOfFile(const std::string &path) {
  if (llvm::StringRef(path).ends_with_insensitive(".sarif.json"))
    return Format::Sarif;
  for (const Spelling &spelling : spellings)
    if (spelling.extension && llvm::StringRef(path).ends_with_insensitive(spelling.extension))
      return spelling.format;
  return std::nullopt;
}

std::string render(const Report &report, Format format, const Rules &rules,
                   const TextStyle &style) {
  switch (format) {
  case Format::Json: return renderJson(report);
  case Format::Sarif: return renderSarif(report, rules);
  case Format::JUnit: return renderJUnit(report);
  case Format::Html: return renderHtml(report);
  case Format::GitHub: return renderGitHub(report);
  case Format::Text: break;
  }
  return renderText(report, style);
}

} // namespace kcheck::report
