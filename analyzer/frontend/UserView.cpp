#include "analyzer/frontend/UserView.h"

#include "analyzer/frontend/Compiler.h"
#include "analyzer/frontend/HostFeatures.h"
#include "analyzer/frontend/QuestionRecorder.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Digest.h"

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Support/Path.h>

namespace kcheck::frontend {
namespace {

using namespace clang;
using llvm::StringRef;

/// What __has_builtin and its kin expand to, defined anew for each use.
constexpr StringRef answerMacro = "__kcheck_answer";
/// cuda.h defines it. Clang's wrapper includes that header unasked, and nvcc does not.
constexpr StringRef driverVersionMacro = "CUDA_VERSION";
/// Defined once anything else has included it, so that a precompiled header remembers.
constexpr StringRef driverHeaderMacro = "__kcheck_includes_cuda_h";

/// Tells the files that need Clang's macros by their paths.
class PlatformFiles {
public:
  PlatformFiles(const Preprocessor &preprocessor, const UserView &view) : own(view.systemFolders) {
    std::vector<std::string> folders = own;
    for (const auto &entry : preprocessor.getHeaderSearchInfo().getHeaderSearchOpts().UserEntries)
      if (entry.Group == clang::frontend::System)
        platform.push_back(entry.Path);
      else
        folders.push_back(entry.Path);
    for (const std::string &folder : own)
      if (const auto found = llvm::find(platform, folder); found != platform.end())
        platform.erase(found);
    platform.push_back(builtinFolder.str());
    // Projects bring their own copies of the Toolkit's C++ libraries.
    llvm::vfs::FileSystem &files = preprocessor.getFileManager().getVirtualFileSystem();
    for (const std::string &folder : folders)
      for (const StringRef sign :
           {"/cuda/std/version", "/nv/target", "/cub/cub.cuh", "/thrust/version.h"})
        if (files.exists(folder + sign))
          platform.push_back(StringRef(folder).rtrim('/').str() +
                             sign.take_front(sign.find('/', 1)).str());
  }

  bool contains(StringRef path) const {
    const auto closest = [&](const std::vector<std::string> &folders) {
      size_t length = 0;
      for (const StringRef folder : folders)
        if (path.starts_with(folder) && path.substr(folder.size()).starts_with("/"))
          length = std::max(length, folder.size());
      return length;
    };
    return closest(platform) >= std::max<size_t>(closest(own), 1);
  }

private:
  std::vector<std::string> platform, own;
};

class MacroSwapper : public PPCallbacks {
public:
  MacroSwapper(Preprocessor &preprocessor, const UserView &view, QuestionRecorder &recorder)
      : preprocessor(preprocessor), view(view), recorder(recorder),
        platformFiles(preprocessor, view) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind,
                        FileID, clang::SourceLocation) override {
    const SourceManager &sources = preprocessor.getSourceManager();
    const clang::SourceLocation place = sources.getLocForStartOfFile(file);
    const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    if (reason == LexedFileChangeReason::ExitFile) {
      open.pop_back();
    } else if (!entry || entry->getName() == builtinPath(precompiledSource)) {
      open.push_back(Side::Neutral);
    } else {
      const bool isPlatform = (!open.empty() && open.back() == Side::Platform) ||
                              platformFiles.contains(entry->getName());
      open.push_back(isPlatform ? Side::Platform : Side::User);
      // Clang enters the main file first, and then its own macros.
      if (open.size() == 1)
        return;
    }
    if (const bool inUserCode = open.back() == Side::User; inUserCode != recorder.inUserCode)
      swap(place, inUserCode);
  }

  void InclusionDirective(clang::SourceLocation place, const Token &, StringRef name, bool,
                          CharSourceRange, OptionalFileEntryRef file, StringRef, StringRef,
                          const Module *, bool, SrcMgr::CharacteristicKind) override {
    if (!file || llvm::sys::path::filename(name) != "cuda.h" ||
        !platformFiles.contains(file->getName()) ||
        preprocessor.getSourceManager().getFilename(place).contains("/__clang_cuda_"))
      return;
    preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(driverHeaderMacro),
                                         macroOf("1", place));
    if (recorder.inUserCode) {
      // Its guard may keep the header from being entered.
      swap(place, false);
      swap(place, true);
    }
  }

  /// nvcc reads the preprocessor's output again, so under its macros libraries define a name as
  /// `#pragma unroll`. Clang needs _Pragma for that.
  void MacroDefined(const Token &name, const MacroDirective *directive) override {
    const llvm::ArrayRef<Token> body = directive->getMacroInfo()->tokens();
    if (body.size() < 2 || body[0].isNot(tok::hash) || !directive->getMacroInfo()->isObjectLike() ||
        preprocessor.getSpelling(body[1]) != "pragma")
      return;
    std::string words;
    for (const Token &token : body.drop_front(2))
      words += preprocessor.getSpelling(token) + " ";
    preprocessor.appendDefMacroDirective(
        name.getIdentifierInfo(),
        macroOf("_Pragma(\"" + Lexer::Stringify(words) + "\")", name.getLocation()));
  }

  void MacroExpands(const Token &name, const MacroDefinition &macro, SourceRange,
                    const MacroArgs *arguments) override {
    if (!arguments || !llvm::is_contained(queries, macro.getMacroInfo()))
      return;
    llvm::SmallVector<const IdentifierInfo *, 2> words;
    for (const Token *token = arguments->getUnexpArgument(0); token->isNot(tok::eof); ++token)
      if (token->getIdentifierInfo())
        words.push_back(token->getIdentifierInfo());
    unsigned answer = 0;
    if (!words.empty() && name.getIdentifierInfo()->isStr("__has_builtin"))
      answer = isBuiltIn(*words.back()) && gccHasBuiltin(words.back()->getName()) ? 1 : 0;
    else if (!words.empty())
      answer = gccAttributeVersion(words.size() > 1 ? words.front()->getName() : "",
                                   words.back()->getName());
    preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(answerMacro),
                                         macroOf(std::to_string(answer), name.getLocation()));
  }

private:
  /// A neutral file has Clang's macros, but may include the user's files.
  enum class Side { User, Platform, Neutral };

  static bool isBuiltIn(const IdentifierInfo &name) {
    return name.getBuiltinID() != 0 ||
           (name.getTokenID() != tok::identifier && name.getName().starts_with("__"));
  }

  MacroInfo *macroOf(StringRef text, clang::SourceLocation place) {
    Token token;
    token.startToken();
    token.setKind(tok::string_literal);
    preprocessor.CreateString(text, token);
    const char *start = token.getLiteralData();
    Lexer lexer(token.getLocation(), preprocessor.getLangOpts(), start, start, start + text.size());
    llvm::SmallVector<Token, 2> tokens;
    for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
      if (token.is(tok::raw_identifier))
        preprocessor.LookUpIdentifierInfo(token);
      token.clearFlag(Token::StartOfLine);
      tokens.push_back(token);
    }
    MacroInfo *macro = preprocessor.AllocateMacroInfo(place);
    macro->setTokens(tokens, preprocessor.getPreprocessorAllocator());
    macro->setDefinitionEndLoc(place);
    return macro;
  }

  void prepare(StringRef name, const std::optional<std::string> &text,
               clang::SourceLocation place) {
    MacroInfo *macro = text ? macroOf(*text, place) : nullptr;
    hidden[preprocessor.getIdentifierInfo(name)] = macro;
    if (macro && !view.stated.contains(name))
      recorder.predefined.insert(macro);
  }

  void prepareQueries(clang::SourceLocation place) {
    for (const StringRef name : {"__has_builtin", "__has_attribute", "__has_cpp_attribute"}) {
      MacroInfo *query = macroOf(answerMacro, place);
      query->setIsFunctionLike();
      query->setParameterList({preprocessor.getIdentifierInfo("__kcheck_name")},
                              preprocessor.getPreprocessorAllocator());
      hidden[preprocessor.getIdentifierInfo(name)] = query;
      queries.push_back(query);
    }
  }

  void swap(clang::SourceLocation place, bool toUserCode) {
    recorder.inUserCode = toUserCode;
    if (hidden.empty()) {
      for (const auto &[name, text] : view.macros)
        prepare(name,
                name != driverVersionMacro || view.stated.contains(name) ? text : std::nullopt,
                place);
      if (view.toolchain.gcc != 0)
        prepareQueries(place);
    }
    if (toUserCode && preprocessor.isMacroDefined(driverHeaderMacro) &&
        !std::exchange(hasDriverVersion, true))
      prepare(driverVersionMacro, std::to_string(view.toolchain.cuda), place);

    for (auto &[name, other] : hidden) {
      MacroInfo *current = preprocessor.getMacroInfo(name);
      if (other && other != current)
        preprocessor.appendDefMacroDirective(name, other, place);
      else if (other != current)
        preprocessor.appendMacroDirective(name, new (preprocessor.getPreprocessorAllocator())
                                                    UndefMacroDirective(place));
      other = current;
    }
  }

  Preprocessor &preprocessor;
  const UserView &view;
  QuestionRecorder &recorder;
  const PlatformFiles platformFiles;
  std::vector<Side> open;
  bool hasDriverVersion = view.stated.contains(driverVersionMacro);
  /// The definitions for the kind of file that is not being read; null for none.
  llvm::MapVector<IdentifierInfo *, MacroInfo *> hidden;
  std::vector<const MacroInfo *> queries;
};

} // namespace

UserView::UserView(const Source &source)
    : toolchain(launch::possibleToolchains(source.arch, source.flags).front()),
      macros(predefinedMacros(toolchain, source.arch, source.flags)) {
  for (const StringRef flag : source.flags) {
    const auto [name, text] = flag.substr(2).split('=');
    hasOpenCpuFeatures |= flag.starts_with("-march=");
    if (!flag.starts_with("-D") && !flag.starts_with("-U"))
      continue;
    stated.emplace(name);
    if (describesCompiler(name) || macros.contains(name))
      macros[name.str()] =
          flag.starts_with("-U")
              ? std::nullopt
              : std::optional(flag.contains('=') ? launch::withPlainCommas(text.str()) : "1");
  }
}

bool UserView::owns(StringRef flag) {
  return flag.starts_with("-march=") || ((flag.starts_with("-D") || flag.starts_with("-U")) &&
                                         describesCompiler(flag.substr(2).split('=').first));
}

void UserView::installIn(Preprocessor &preprocessor) {
  auto recorder = std::make_unique<QuestionRecorder>(preprocessor, *this);
  preprocessor.addPPCallbacks(std::make_unique<MacroSwapper>(preprocessor, *this, *recorder));
  preprocessor.addPPCallbacks(std::move(recorder));
}

std::string UserView::digest() const {
  std::string text = hasOpenCpuFeatures ? "open\n" : "closed\n";
  for (const auto &[name, definition] : macros)
    text += name + (stated.contains(name) ? " stated " : " ") + definition.value_or("\t") + "\n";
  return kcheck::digest(text);
}

} // namespace kcheck::frontend
