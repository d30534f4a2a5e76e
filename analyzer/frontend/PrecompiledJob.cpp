#include "analyzer/frontend/PrecompiledJob.h"

#include "analyzer/frontend/HoistingCheck.h"
#include "analyzer/frontend/Prelude.h"

namespace kcheck::frontend {
namespace {

using llvm::StringRef;
using Directives = std::vector<Directive>;

bool isInclude(const Directive &directive) { return directive.kind == Directive::Kind::Include; }

/// What leads up to the first `count` includes.
Directives upToInclude(Directives directives, size_t count = SIZE_MAX) {
  size_t kept = 0;
  for (size_t i = 0, seen = 0; i < directives.size() && seen < count; ++i)
    if (isInclude(directives[i])) {
      ++seen;
      kept = i + 1;
    }
  directives.resize(kept);
  return directives;
}

Directives macrosAmong(const std::vector<std::string> &flags) {
  Directives macros;
  for (const StringRef flag : flags) {
    const auto [head, value] = flag.substr(2).split('=');
    const StringRef name = head.split('(').first;
    if (flag.starts_with("-U"))
      macros.push_back({Directive::Kind::Undefine, name.str()});
    else if (flag.starts_with("-D"))
      macros.push_back(
          {Directive::Kind::Define, name.str(),
           (head.substr(name.size()) + " " + (flag.contains('=') ? value : "1")).str()});
  }
  return macros;
}

/// A guess at whether a macro configures headers. A wrong one costs time only.
bool looksLikeOption(StringRef macro) {
  return macro.starts_with("_") || macro.contains("CUDA") || macro.contains("CCCL") ||
         macro == "NDEBUG";
}

/// The user's includes of headers from elsewhere, each after those of the user's macros that count.
class HoistedIncludes {
public:
  HoistedIncludes(const CompileJob &base, const UserFlags &flags, const std::string &opening,
                  const Directives &directives)
      : flagMacros(macrosAmong(flags.preprocessor)), directives(directives), job(base) {
    job.path = builtinPath(precompiledSource);
    job.arguments.emplace_back("-fpch-instantiate-templates");
    addMacros(
        [](StringRef macro) { return looksLikeOption(macro) || Prelude::get().provides(macro); });
    do {
      write(opening);
      header = CachedHeader::obtain(job);
    } while (header && addMacros([&](StringRef macro) { return header->mentions(macro); }));
  }

  /// How many includes came, in a real compilation, in this order and after these macros.
  size_t includesAgreeingWith(const Directives &real) const {
    const auto counts = [&](const Directive &directive) {
      return isInclude(directive) || header->mentions(directive.name);
    };
    size_t agreeing = 0;
    auto other = real.begin();
    for (const Directive &own : llvm::make_filter_range(directives, counts)) {
      other = std::find_if(other, real.end(), counts);
      if (other == real.end() || *other++ != own)
        break;
      agreeing += isInclude(own) ? 1 : 0;
    }
    return agreeing;
  }

  /// The result refers to this object.
  CompileJob appliedTo(CompileJob base) const {
    base.memoryFiles.emplace_back(job.path, job.text);
    base.memoryFiles.emplace_back(builtinPath("headers.pch"), header->bytes());
    llvm::append_values(base.arguments, "-include-pch", builtinPath("headers.pch"));
    return base;
  }

  std::optional<CachedHeader> header;
  std::vector<unsigned> includeLines;

private:
  bool addMacros(llvm::function_ref<bool(StringRef)> counts) {
    const size_t before = macros.size();
    for (const Directive &directive : llvm::concat<const Directive>(flagMacros, directives))
      if (!isInclude(directive) && counts(directive.name))
        macros.insert(directive.name);
    return macros.size() > before;
  }

  static std::string textOfMacro(const Directive &directive) {
    const bool defines = directive.kind == Directive::Kind::Define;
    return "#undef " + directive.name + "\n" +
           (defines ? "#define " + directive.name + directive.definition + "\n" : "");
  }

  void write(const std::string &opening) {
    std::string &text = job.text;
    text.clear();
    for (const Directive &directive : flagMacros)
      if (macros.contains(directive.name))
        text += textOfMacro(directive);
    text += opening;
    includeLines.clear();
    // The user's code starts without the macros that it has yet to define.
    std::string restoring;
    llvm::StringSet<> saved;
    for (const Directive &directive : directives) {
      if (isInclude(directive)) {
        includeLines.push_back(StringRef(text).count('\n') + 1);
        text += "#include <" + directive.name + ">\n";
      } else if (macros.contains(directive.name)) {
        if (saved.insert(directive.name).second) {
          text += "#pragma push_macro(\"" + directive.name + "\")\n";
          restoring += "#pragma pop_macro(\"" + directive.name + "\")\n";
        }
        text += textOfMacro(directive);
      }
    }
    text += restoring;
  }

  const Directives flagMacros;
  const Directives &directives;
  CompileJob job;
  llvm::StringSet<> macros;
};

/// Headers are precompiled without the user's folders, so that projects share them. That is wrong
/// if they would have found a file there.
bool hidesHeader(const UserFlags &flags, const CachedHeader &header, Dependencies &dependencies) {
  for (StringRef folder : flags.preprocessor) {
    if (!folder.consume_front("-I") && !folder.consume_front("-iquote"))
      continue;
    const auto has = [&](StringRef name) {
      return dependencies.exists((folder + "/" + name).str());
    };
    for (const StringRef name : header.includedNames())
      if (has(name.split('/').first) && has(name))
        return true;
  }
  return false;
}

} // namespace

bool withPrecompiledHeaders(const CompileJob &job, const UserFlags &flags,
                            const std::string &opening, Directives directives,
                            llvm::function_ref<bool(CompileJob)> attempt) {
  directives = upToInclude(std::move(directives));
  // A scan cannot evaluate a condition on a header's macro, so a compilation may correct it.
  for (bool mayCorrect = true;; mayCorrect = false) {
    const HoistedIncludes hoisted(job, flags, opening, directives);
    if (!hoisted.header || hidesHeader(flags, *hoisted.header, *job.dependencies))
      return false;
    HoistingCheck check(*hoisted.header, hoisted.includeLines, *job.view);
    CompileJob checked = hoisted.appliedTo(job);
    checked.observer = &check;
    const bool compiles = attempt(std::move(checked));

    const size_t agreeing = hoisted.includesAgreeingWith(check.directives);
    const size_t sound = check.stoppedEarly ? check.harmless : std::min(check.harmless, agreeing);
    if (sound == hoisted.includeLines.size())
      return compiles;
    const bool corrects = mayCorrect && agreeing < check.harmless;
    directives =
        corrects ? upToInclude(check.directives) : upToInclude(std::move(directives), sound);
  }
}

} // namespace kcheck::frontend
