#include "analyzer/frontend/PrecompiledJob.h"

#include "analyzer/frontend/Prelude.h"

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

/// A guess at whether a macro configures headers. A wrong one costs time only.
bool looksLikeOption(StringRef macro) {
  return macro.starts_with("_") || macro.contains("CUDA") || macro.contains("CCCL") ||
         macro == "NDEBUG";
}

/// The user's includes of headers from elsewhere, each after those of the user's macros that
/// count.
std::string includeSequence(const std::vector<Directive> &directives,
                            const llvm::StringSet<> &macros) {
  std::string sequence;
  std::string cleanup;
  for (const Directive &directive : directives) {
    if (directive.kind == Directive::Kind::Include) {
      sequence += "#include <" + directive.name + ">\n";
    } else if (macros.contains(directive.name)) {
      sequence += "#undef " + directive.name + "\n";
      cleanup += "#undef " + directive.name + "\n";
      if (directive.kind == Directive::Kind::Define)
        sequence += "#define " + directive.name + directive.definition + "\n";
    }
  }
  return sequence + cleanup;
}

} // namespace

PrecompiledJob::PrecompiledJob(const CompileJob &base, const std::string &opening,
                               const std::vector<Directive> &directives)
    : headerJob(base), withHeader(base) {
  llvm::StringSet<> macros;
  const auto addMacros = [&](llvm::function_ref<bool(StringRef)> counts) {
    const size_t before = macros.size();
    for (const Directive &directive : directives)
      if (directive.kind != Directive::Kind::Include && counts(directive.name))
        macros.insert(directive.name);
    return macros.size() > before;
  };
  addMacros(
      [&](StringRef macro) { return looksLikeOption(macro) || Prelude::get().provides(macro); });
  headerJob.path = builtinPath("headers.cu");
  headerJob.arguments.emplace_back("-fpch-instantiate-templates");
  do {
    headerJob.text = opening + includeSequence(directives, macros);
    header = CachedHeader::obtain(headerJob);
    if (!header)
      return;
  } while (addMacros([&](StringRef macro) { return header->mentions(macro); }));

  withHeader.memoryFiles.emplace_back(headerJob.path, headerJob.text);
  withHeader.memoryFiles.emplace_back(builtinPath("headers.pch"), header->bytes());
  llvm::append_values(withHeader.arguments, "-include-pch", builtinPath("headers.pch"));
}

} // namespace kcheck::frontend
