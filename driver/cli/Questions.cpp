#include "driver/cli/Questions.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "driver/cli/Rules.h"
#include "host/Host.h"
#include "verify/Verify.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FormatVariadic.h>

namespace kcheck::cli {
namespace {

constexpr const char *manifestSchema =
#include "manifest.schema.json.inc"
    ;
constexpr const char *reportSchema =
#include "report.schema.json.inc"
    ;

std::string checkList() {
  std::string text;
  for (const verify::CheckInfo &check : verify::listChecks())
    text += llvm::formatv("{0,-20}{1,-10}{2}\n", check.name,
                          check.onByDefault  ? "on"
                          : check.isSearched ? "searched"
                                             : "off",
                          check.summary);
  text += llvm::formatv("{0,-20}{1,-10}{2}\n", host::danglingShape, "host", host::summary);
  return text;
}

std::string explanationOf(const std::string &check) {
  std::vector<std::string> known;
  for (const auto &[name, rule] : allRules()) {
    if (name == check)
      return check + ": " + rule.summary + "\n\n" + rule.advice + "\n";
    known.push_back(name);
  }
  throw InputError("unknown check '" + check + "'" + spellingHint(check, known));
}

std::string schemaOf(const std::string &name) {
  if (name != "manifest" && name != "report")
    throw InputError("unknown schema '" + name + "'" + spellingHint(name, {"manifest", "report"}));
  return name == "manifest" ? manifestSchema : reportSchema;
}

} // namespace

void Questions::declare(ArgumentParser &parser) {
  parser.flag("--version", version, "Print the version");
  parser.flag("--list-checks", listChecks, "List the checks");
  parser.option("--explain", "CHECK", explain,
                "Say what a check means and how to mend its findings");
  parser.option("--schema", "manifest|report", schema, "Print a JSON Schema");
}

std::optional<std::string> Questions::answer() const {
  if (version)
    return "kcheck " KCHECK_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  if (listChecks)
    return checkList();
  if (explain)
    return explanationOf(*explain);
  if (schema)
    return schemaOf(*schema);
  return std::nullopt;
}

} // namespace kcheck::cli
